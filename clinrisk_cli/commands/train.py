"""`clinrisk train`: the whole pipeline."""

from collections.abc import Callable

from omegaconf import DictConfig
from threadpoolctl import threadpool_limits

from clinrisk_cli import pipeline
from clinrisk_cli.binding import bind
from clinrisk_cli.commands.setup import start_run
from clinrisk_cli.models.fitting import build_model
from clinrisk_cli.models.settings import check_settings
from clinrisk_cli.report.context import Settings
from clinrisk_cli.report.results import show_results, write_results


def run(cfg: DictConfig, prepare: Callable = pipeline.prepare) -> None:
    check(cfg)
    extras = [bind(extra) for extra in cfg.extras.values() if extra]
    with start_run("train", cfg) as run, threadpool_limits(cfg.threads):
        data = prepare(cfg, run)
        fitted = pipeline.fit(cfg, run, data)
        with run.stage("extras"):
            for extra in extras:
                extra(run, data, fitted)
        write_results(run, data, fitted, pipeline.plain(cfg), [])
    show_results(run)


def check(cfg: DictConfig) -> None:
    """Refuse a slip before it costs a whole run."""
    # This also loads the model's libraries, which the thread limit must find.
    check_settings(build_model(cfg.model, 0, cfg.seed))
    Settings(**cfg.report)
