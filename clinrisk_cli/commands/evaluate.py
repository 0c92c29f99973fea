"""`clinrisk evaluate`: test a saved model on another site or year."""

from dataclasses import replace

import numpy as np
from omegaconf import DictConfig
from threadpoolctl import threadpool_limits

from clinrisk_cli import pipeline
from clinrisk_cli.binding import bind
from clinrisk_cli.cohort.external import external_roles, with_classes
from clinrisk_cli.cohort.holding import VALIDATION
from clinrisk_cli.commands import applying
from clinrisk_cli.commands.setup import start_run
from clinrisk_cli.errors import UserError
from clinrisk_cli.evaluation.drift import Comparison
from clinrisk_cli.evaluation.folds import score_fold
from clinrisk_cli.evaluation.scoring import Fitted
from clinrisk_cli.features.assembly import Fold, Prepared, build_inputs
from clinrisk_cli.features.history import History
from clinrisk_cli.models.fitting import recalibrated, rows
from clinrisk_cli.report.results import show_results, write_results
from clinrisk_cli.store import saved_model


def run(cfg: DictConfig) -> None:
    saved, study = applying.open_model(cfg)
    predictor, baseline, design = saved.predictor, saved.baseline, pipeline.design_of(study)
    try:
        since = cfg.since and np.datetime64(str(cfg.since), "us")
    except ValueError as error:
        raise UserError(f"since must be a date such as 2024-01-01, not '{cfg.since}'.") from error
    with start_run("evaluate", cfg) as run, threadpool_limits(cfg.threads):
        tables = pipeline.read(study, run)
        examples = with_classes(
            pipeline.find_examples(bind(study.target), tables, design, run), predictor.classes
        )
        learned = np.datetime64(saved.last_label_time)
        if since is None and examples.periodic and examples.index_time.max() >= learned:
            since = learned  # a longer extract of the same people must not test on what it taught
        notes = [f"Only index times from {str(since)[:10]} on are used."] * (since is not None)
        if run.manifest["inputs"] == saved.inputs and not (since and since >= learned):
            raise UserError(
                "These are the files that the model learned from, so testing on them would flatter "
                "it. Give other data, as in dataset.path=FOLDER."
            )
        roles = external_roles(tables, examples, since, cfg.recalibrate, study.seed)
        with run.stage("inputs"):
            inputs = build_inputs(History(tables, examples, design), pipeline.blocks_of(study))
        comparison = Comparison(predictor.columns, saved.reference)
        comparison.add(inputs[roles >= VALIDATION])
        notes += applying.write_comparison(run, saved, comparison)
        if cfg.recalibrate:
            spare = rows(inputs, examples, roles == VALIDATION, predictor.columns)
            predictor, baseline = recalibrated(predictor, spare), recalibrated(baseline, spare)
            notes.append(
                f"Recalibrated on {cfg.recalibrate:.0%} of the patients, who are not tested."
            )
        data = Prepared(tables, examples, inputs, [Fold(roles, predictor.columns)])
        scored = score_fold(data, 0, study.options.model, predictor, baseline)
        fitted = Fitted(predictor, scored, None if cfg.recalibrate else saved.interval)
        if cfg.recalibrate:
            interval = fitted.interval(examples)
            changed = replace(saved, predictor=predictor, baseline=baseline, interval=interval)
            saved_model.save(changed, run / "model")
        write_results(run, data, fitted, pipeline.plain(study), notes)
    show_results(run)
