"""Simulated files, written once into the cache and then read like any others."""

import atexit
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from clinrisk_cli import simulation
from clinrisk_cli.store.cache import open_cache, writing
from clinrisk_cli.store.cache_folders import filled, keyed

_held: dict[Path, ExitStack] = {}  # a caller may come back to its files until the process ends


def simulated_files(simulator: Callable[..., None], size: int, seed: int, cache: Path) -> Path:
    # The simulators' source is part of the key, so that a new release does not meet old files.
    source = [file.read_bytes() for file in sorted(Path(simulation.__file__).parent.rglob("*.py"))]
    about = f"simulated {simulator.__name__.removeprefix('write_')}, size {size:,}, seed {seed}"
    cache = open_cache(cache)
    folder = keyed(cache, "simulated", (about, source))
    with writing(cache), ExitStack() as held:
        held.enter_context(filled(folder, about, partial(simulator, size=size, seed=seed)))
        _held.setdefault(folder, ExitStack()).close()
        _held[folder] = held.pop_all()
    return folder


@atexit.register
def _release() -> None:
    for held in _held.values():
        held.close()
