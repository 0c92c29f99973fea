"""Many ordinary runs inside one: read once, run side by side, and never done twice."""

import io
import shutil
from collections.abc import Iterator
from concurrent.futures import as_completed
from contextlib import contextmanager, redirect_stdout
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from omegaconf import DictConfig, OmegaConf

from clinrisk_cli import pipeline
from clinrisk_cli.commands import sharing
from clinrisk_cli.commands.config import MACHINE, compose_config
from clinrisk_cli.engines import Engine, open_engine
from clinrisk_cli.errors import UserError, explained
from clinrisk_cli.progress import console, track
from clinrisk_cli.store.cache import known_hashes
from clinrisk_cli.store.run_directory import finished, read_manifest, scratch_run


class Job(NamedTuple):
    name: str  # of its folder
    command: str
    words: list[str]


def run_jobs(jobs: list[Job], folder: Path, cfg: DictConfig) -> dict[str, str]:
    """Run those jobs that `folder` does not hold finished. Returns why each failed one did."""
    with workers_for(len(jobs), folder, cfg) as engine:
        return run_on(engine, jobs, folder, cfg)


@contextmanager
def workers_for(tasks: int, folder: Path, cfg: DictConfig) -> Iterator[Engine]:
    with open_engine(cfg.engine, threads=cfg.threads, tasks=tasks, folder=folder) as engine:
        if cfg.options.engine == "joblib":  # its workers can load libraries while the data are read
            for _ in range(engine.workers):
                engine.submit(_load_libraries)
        yield engine


def run_on(engine: Engine, jobs: list[Job], folder: Path, cfg: DictConfig) -> dict[str, str]:
    configs = {job.name: config_of(job, folder, cfg, engine.threads) for job in jobs}
    failures: dict[str, str] = {}
    waiting, read, files = [], {}, {}
    for job in jobs:
        config = configs[job.name]
        source = str([pipeline.plain(config.dataset), OmegaConf.select(config, "split.path")])
        if source not in read:
            read[source] = read_ahead(config, cfg.threads)
        if isinstance(found := read[source], str):
            failures[job.name] = found
        elif not _is_done(config, found):
            waiting.append(job)
            files[job.name] = found
    if jobs and len(failures) == len(jobs):
        raise UserError(failures[jobs[0].name])
    if done := len(jobs) - len(waiting) - len(failures):
        console.print(f"Resuming: {done} of {len(jobs)} jobs are done already.")
    # A worker keeps the inputs that it prepared last, so jobs that share them go together.
    keys = [sharing.key(configs[job.name]) for job in waiting]
    futures = {
        engine.submit(_execute, job.command, configs[job.name], files[job.name]): job.name
        for _, job in sorted(zip(keys, waiting, strict=True), key=lambda pair: keys.index(pair[0]))
    }
    for future in track(as_completed(futures), "Running jobs", len(futures)):
        if failure := explained(error) if (error := future.exception()) else future.result():
            failures[futures[future]] = failure
        console.print(f"{futures[future]}: {f'failed. {failure}' if failure else 'done'}")
    return failures


def config_of(job: Job, folder: Path, cfg: DictConfig, threads: int) -> DictConfig:
    machine = [f"{key}={cfg[key]}" for key in ("cache", "memory_limit", "device")]
    own = [f"out={folder.absolute() / job.name}", f"threads={threads}"]
    return compose_config(job.command, [*machine, *job.words, *own])


def read_ahead(config: DictConfig, threads: int | None) -> sharing.Files | str:
    """Fill the cache, with every core. Returns the files, or why they cannot be read."""
    try:
        with scratch_run() as run:
            pipeline.record_split_file(config, run)
            pipeline.read(DictConfig(OmegaConf.merge(config, {"threads": threads})), run)
    except (UserError, OSError) as error:
        return explained(error)
    return sharing.Files(sharing.hashes_of(run.manifest), dict(known_hashes))


@contextmanager
def as_worker() -> Iterator[None]:
    console.quiet = True
    with redirect_stdout(io.StringIO()):
        yield


def meaning(config: DictConfig) -> dict[str, Any]:
    settings = pipeline.plain(config)
    settings.get("model", {}).pop("device", None)
    return {key: value for key, value in settings.items() if key not in (*MACHINE, "options")}


def refuse_changes(folder: Path, before: dict[str, Any], now: dict[str, Any]) -> None:
    if changed := [key for key, value in now.items() if str(before.get(key)) != str(value)]:
        raise UserError(
            f"{folder} was run with other {changed[0]} than now, so its results cannot be mixed "
            "with new ones. Start anew with out=NEW_FOLDER."
        )


def _is_done(config: DictConfig, files: sharing.Files) -> bool:
    if done := finished(folder := Path(config.out)):
        before = meaning(DictConfig(OmegaConf.load(folder / "config.yaml")))
        before["data"] = sharing.hashes_of(read_manifest(folder))
        refuse_changes(folder, before, meaning(config) | {"data": files.hashes})
    return done


def _execute(command: str, config: DictConfig, files: sharing.Files) -> str | None:
    """One job, in a worker. Returns why it failed, if it did."""
    if finished(Path(config.out)):  # an engine repeats a task whose answer it lost
        return None
    shutil.rmtree(config.out, ignore_errors=True)
    try:
        with as_worker():
            shared = {"prepare": partial(sharing.prepare, files)} if command == "train" else {}
            import_module(f"clinrisk_cli.commands.{command}").run(config, **shared)
    except Exception as error:
        return explained(error)
    return None


def _load_libraries() -> None:
    import_module("clinrisk_cli.commands.train")
