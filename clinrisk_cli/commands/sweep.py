"""`clinrisk train -m`: a run for each combination of values, and a leaderboard."""

import re

from omegaconf import DictConfig

from clinrisk_cli.commands.grid import combinations, job_words
from clinrisk_cli.commands.jobs import Job, run_jobs
from clinrisk_cli.commands.setup import start_run
from clinrisk_cli.errors import UserError
from clinrisk_cli.evaluation.paired import check_metric


def run(cfg: DictConfig) -> None:
    check_metric(cfg.metric)
    jobs = {}
    for number, (words, varying) in enumerate(combinations(job_words(cfg))):
        values = re.sub(r"[^\w.]+", "_", "_".join(word.partition("=")[2] for word in varying))
        name = f"{number:03}_{values[-60:]}".strip("_.")
        jobs[" ".join(varying) or name] = Job(name, "train", words)
    with start_run("sweep", cfg, resumes=True) as run:
        with run.stage("jobs"):
            failed = run_jobs(list(jobs.values()), run.folder, cfg)
        from clinrisk_cli.report.leaderboard import show_leaderboard, write_leaderboard

        folders = {label: run.folder / job.name for label, job in jobs.items()}
        failures = {label: failed[job.name] for label, job in jobs.items() if job.name in failed}
        if len(failures) == len(jobs):
            raise UserError(f"Every job failed. The first: {next(iter(failures.values()))}")
        show_leaderboard(write_leaderboard(run, folders, cfg.metric, failures), run)
        if failures:
            raise UserError(
                f"{len(failures)} of {len(jobs)} jobs failed. The same command tries them again."
            )
