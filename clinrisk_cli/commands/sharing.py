"""Prepared inputs, kept in a worker for the next job that needs the same."""

from typing import Any, NamedTuple

from omegaconf import DictConfig

from clinrisk_cli import pipeline
from clinrisk_cli.commands.config import MACHINE
from clinrisk_cli.errors import UserError
from clinrisk_cli.features.assembly import Prepared
from clinrisk_cli.store.cache import known_hashes
from clinrisk_cli.store.run_directory import Run

# What only the steps after `prepare` read. Any other key makes a job prepare its own inputs.
LATER = {
    *("model", "imputer", "sampler", "costs", "cost_sensitive", "calibrate"),
    *("extras", "shap", "report", "options"),
}


class Files(NamedTuple):
    """A job's files, as they were when the jobs began."""

    hashes: dict[str, str]  # by name
    known: dict  # the same by path and stamp, which spares a worker from reading them


class Kept(NamedTuple):
    data: Prepared
    facts: dict[str, Any]  # that preparing added to the manifest
    files: dict[str, bytes]  # and to the run


_kept: dict[str, Kept] = {}  # at most one


def hashes_of(manifest: dict[str, Any]) -> dict[str, str]:
    return manifest["inputs"] | manifest.get("split_file", {})


def key(cfg: DictConfig) -> str:
    return str(
        {k: value for k, value in pipeline.plain(cfg).items() if k not in {*LATER, *MACHINE}}
    )


def prepare(files: Files, cfg: DictConfig, run: Run) -> Prepared:
    """`pipeline.prepare`, unless this process has just done it for the same files."""
    wanted = f"{key(cfg)} on {files.hashes}"
    if kept := _kept.get(wanted):
        run.record(**kept.facts, shared_inputs=True)
        for name, content in kept.files.items():
            (run / name).write_bytes(content)
        return kept.data
    _kept.clear()
    known = set(run.manifest)
    known_hashes.update(files.known)
    data = pipeline.prepare(cfg, run)
    if hashes_of(run.manifest) != files.hashes:
        raise UserError("The files have changed since the jobs began. Start anew with out=DIR.")
    facts = {name: fact for name, fact in run.manifest.items() if name not in known}
    _kept[wanted] = Kept(data, facts, {f.name: f.read_bytes() for f in run.folder.glob("*.csv")})
    return data
