"""What every command does first: open its run directory."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from omegaconf import DictConfig, OmegaConf

from clinrisk_cli.store.run_directory import Run, new_run


@contextmanager
def start_run(command: str, cfg: DictConfig) -> Iterator[Run]:
    parent = Path("runs") / cfg.options.get("study", command)
    with new_run(command, cfg.out and Path(cfg.out), parent) as run:
        # Without `out`, so that running this file again does not aim at a folder that is full.
        resolved = OmegaConf.to_yaml(OmegaConf.merge(cfg, {"out": None}), resolve=True)
        (run / "config.yaml").write_text(resolved.replace("${", r"\${"), encoding="utf-8")
        run.record(options=dict(cfg.options), seed=cfg.get("seed"))
        yield run
