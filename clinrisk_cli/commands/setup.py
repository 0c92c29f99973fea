"""What every command does first: open its run directory."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from omegaconf import DictConfig, OmegaConf

from clinrisk_cli.commands.config import MACHINE, derived, literal, top_key
from clinrisk_cli.store.run_directory import Run, new_run


@contextmanager
def start_run(command: str, cfg: DictConfig, resumes: bool = False) -> Iterator[Run]:
    """With `resumes`, the same words go on with an interrupted run, on whatever machine."""
    parent = Path("runs") / cfg.options.get("study", command)
    jobs = None
    if resumes:
        meant = [word for word in cfg.words if top_key(word) not in MACHINE]
        jobs = shlex.join([command, *meant])
    with new_run(command, cfg.out and Path(cfg.out), parent, jobs) as run:
        # Without `out`, so that running this file again does not aim at a folder that is full.
        resolved = OmegaConf.to_yaml(OmegaConf.merge(cfg, {"out": None}), resolve=True)
        (run / "config.yaml").write_text(literal(resolved), encoding="utf-8")
        run.record(options=dict(cfg.options), seed=cfg.get("seed"), derived=derived(cfg))
        yield run
