"""`clinrisk train`: the whole pipeline."""

from collections.abc import Callable

from omegaconf import DictConfig
from threadpoolctl import threadpool_limits

from clinrisk_cli import pipeline
from clinrisk_cli.binding import bind
from clinrisk_cli.commands.checks import check_learner
from clinrisk_cli.commands.setup import start_run
from clinrisk_cli.report.results import show_results, write_results
from clinrisk_cli.report.suiting import check_suits


def run(cfg: DictConfig, prepare: Callable = pipeline.prepare) -> None:
    check_learner(pipeline.plain(cfg))
    extras = {name: bind(extra) for name, extra in cfg.extras.items() if extra}
    with start_run("train", cfg) as run, threadpool_limits(cfg.threads):
        data = prepare(cfg, run)
        check_suits(extras, data.examples)
        fitted = pipeline.fit(cfg, run, data)
        with run.stage("extras"):
            for extra in extras.values():
                extra(run, data, fitted)
        notes = []
        if "max_examples" in run.manifest:
            notes += [f"The model learned from a sample (max_examples={cfg.max_examples})."]
        write_results(run, data, fitted, pipeline.plain(cfg), notes)
    show_results(run)
