"""`clinrisk train`: the whole pipeline."""

from omegaconf import DictConfig
from threadpoolctl import threadpool_limits

from clinrisk_cli import pipeline
from clinrisk_cli.binding import bind
from clinrisk_cli.commands.setup import start_run
from clinrisk_cli.evaluation.scoring import headline
from clinrisk_cli.models.fitting import build_model
from clinrisk_cli.models.settings import check_settings
from clinrisk_cli.report import results, terminal
from clinrisk_cli.store import saved_model


def run(cfg: DictConfig) -> None:
    # This also loads the model's libraries, which the thread limit must find.
    check_settings(build_model(cfg.model, 0, cfg.seed))
    extras = [bind(extra) for extra in cfg.extras.values() if extra]
    with start_run("train", cfg) as run, threadpool_limits(cfg.threads):
        data = pipeline.prepare(cfg, run)
        fitted = pipeline.fit(cfg, run, data)
        run.record(model=fitted.predictor.model.summary())
        saved_model.save(fitted.predictor, pipeline.plain(cfg), run / "model")
        with run.stage("evaluate"):
            metrics = results.write_evaluation(run, data, fitted, cfg.options.target)
            notes = results.audit_inputs(run, data, cfg.seed)
        with run.stage("explain"):
            results.write_explanation(run, data, fitted, cfg.shap.examples, cfg.seed)
            for extra in extras:
                extra(run, data, fitted)
    table, tested = headline(metrics), len(fitted.tested()[0])
    folds = f", as the mean of {len(data.folds)} folds" if len(data.folds) > 1 else ""
    terminal.show(
        f"{cfg.options.study}: {cfg.options.target} on {tested:,} test examples{folds}",
        ["metric", *table],
        table.itertuples(),
        *notes,
        f"Data: {run.source}.",
        f"Run: {run.folder}",
    )
