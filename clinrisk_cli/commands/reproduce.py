"""`clinrisk reproduce`: a paper's tables, figures and claims, from ordinary runs."""

from pathlib import Path

from omegaconf import DictConfig, OmegaConf

from clinrisk_cli import pipeline
from clinrisk_cli.commands.config import MACHINE, literal, top_key
from clinrisk_cli.commands.jobs import Job, run_jobs
from clinrisk_cli.commands.setup import start_run
from clinrisk_cli.errors import UserError, nearest
from clinrisk_cli.groups import groups
from clinrisk_cli.report import terminal
from clinrisk_cli.report.context import Settings
from clinrisk_cli.reproduction.findings import find
from clinrisk_cli.reproduction.plan import plan
from clinrisk_cli.reproduction.results import Results
from clinrisk_cli.reproduction.writing import write_files, write_report
from clinrisk_cli.store.cache import connect, open_cache
from clinrisk_cli.store.run_directory import read_manifest

OWN = "paper", "profile", *MACHINE  # settings that are not among a job's words
# These add jobs and change none, so a run can go on in its folder with other values.
MORE_JOBS = "profile.trials=", "profile.hidings=", "profile.targets="
SOURCE = "dataset", "simulated", "data_start", "data_end", "claim_types"


def run(cfg: DictConfig) -> None:
    if "paper" not in cfg:
        raise UserError(
            f"This study has no paper. Name one as paper=NAME. {nearest('', groups()['paper'])}"
        )
    settings, paper = Settings(**cfg.report), pipeline.plain(cfg.paper)
    given = [word for word in cfg.words if top_key(word) not in OWN]
    tuned = pipeline.plain(cfg.profile.words)
    jobs = plan(paper["jobs"], tuned, given, paper=cfg.options.paper, seed=cfg.seed)
    lasting = [literal(word) for word in cfg.words if not word.startswith(MORE_JOBS)]
    identity = DictConfig(OmegaConf.merge(cfg, {"words": lasting}))
    with start_run("reproduce", identity, resumes=True) as run:
        folder = run / "jobs"
        failed = run_jobs([Job(job.name, job.command, job.words) for job in jobs], folder, cfg)
        done = [job for job in jobs if job.name not in failed]
        if not done:
            raise UserError(failed[jobs[0].name])
        rows = [(j.name, j.command, " ".join(j.words), failed.get(j.name)) for j in jobs]
        run.write_csv("jobs.csv", ["job", "command", "words", "failure"], rows)
        first = read_manifest(folder / done[0].name)
        run.record(**{fact: first[fact] for fact in SOURCE if fact in first})
        with run.stage("report"):
            db = connect(open_cache(Path(cfg.cache)), cfg.memory_limit, threads=1)
            results = Results(db, folder, done, list(paper["jobs"]), paper["macros"])
            found = find(paper, results, {j.family: failed[j.name] for j in jobs if j not in done})
            write_files(run, found)
            private = settings.private and not first["simulated"]
            write_report(run, found, paper, [cfg.profile.about, *_changes(cfg)], private)
        terminal.show(
            paper["title"],
            ["claim", "verdict"],
            [verdict[:2] for verdict in found.verdicts],
            *(f"No {item.name}: {item.failure or item.reason}" for item in found.missing),
            cfg.profile.about,
            f"Data: {run.source}.",
            f"Report: {run / 'report.html'}",
            f"Run: {run.folder}",
        )
        if failed:
            raise UserError(
                f"{len(failed)} of {len(jobs)} jobs failed: see jobs.csv. "
                "The same command tries them again."
            )


def _changes(cfg: DictConfig) -> list[str]:
    """The settings that the user changed, by name alone, since a value can be a path."""
    plain = "study", "dataset", "report", *OWN
    changed = [
        word.partition("=")[0]
        for word in cfg.words
        if top_key(word) not in plain or word.startswith("profile.")
    ]
    return [f"Changed on the command line: {', '.join(changed)}."] * bool(changed)
