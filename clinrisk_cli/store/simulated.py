"""Simulated files, written once into the cache and then read like any others."""

import hashlib
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from clinrisk_cli import simulation


def simulated_files(simulator: Callable[..., None], size: int, seed: int, cache: Path) -> Path:
    # The simulators' source is part of the key, so that a new release does not meet old files.
    sources = sorted(Path(simulation.__file__).parent.rglob("*.py"))
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:12]
    folder = cache / "simulated" / f"{simulator.__name__}_{size}_{seed}_{digest}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as work:
            draft = Path(work) / "files"
            draft.mkdir()
            simulator(draft, size=size, seed=seed)
            with suppress(OSError):  # another run finished the same files first
                draft.rename(folder)
    return folder
