"""`clinrisk evaluate`: test a saved model on another site or year."""

from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
from omegaconf import DictConfig
from threadpoolctl import threadpool_limits

from clinrisk_cli import pipeline
from clinrisk_cli.binding import bind
from clinrisk_cli.cohort.examples import Examples
from clinrisk_cli.cohort.external import external_roles, with_classes
from clinrisk_cli.cohort.holding import VALIDATION
from clinrisk_cli.commands import applying
from clinrisk_cli.commands.setup import start_run
from clinrisk_cli.errors import UserError
from clinrisk_cli.evaluation.drift import Comparison
from clinrisk_cli.evaluation.folds import score_fold
from clinrisk_cli.evaluation.scoring import Fitted
from clinrisk_cli.features.assembly import Fold, Prepared
from clinrisk_cli.features.inputs import batches
from clinrisk_cli.models.fitting import recalibrated, rows
from clinrisk_cli.report.results import show_results, write_results
from clinrisk_cli.store import saved_model
from clinrisk_cli.store.saved_model import SavedModel


def run(cfg: DictConfig) -> None:
    saved, study = applying.open_model(cfg)
    predictor, baseline, design = saved.predictor, saved.baseline, pipeline.design_of(study)
    since = applying.parse_time(cfg, "since")
    with start_run("evaluate", cfg) as run, threadpool_limits(cfg.threads):
        tables = pipeline.read(study, run)
        examples = with_classes(
            pipeline.find_examples(bind(study.target), tables, design, run), predictor.classes
        )
        since, notes = _unseen(saved, examples, since, run.manifest["inputs"] == saved.inputs)
        roles = external_roles(tables, examples, since, cfg.recalibrate, study.seed)
        examples, [roles] = pipeline.cap(
            tables, examples, [roles], study.max_examples, study.seed, run
        )
        with run.stage("inputs"):
            shards, blocks = pipeline.shards_of(study), pipeline.blocks_of(study)
            inputs = shards.inputs(tables, examples, design, blocks)
        comparison = Comparison(predictor.columns, saved.reference)
        for batch in batches(np.flatnonzero(roles >= VALIDATION)):
            comparison.add(inputs[batch])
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
            config = saved.config | {"dataset": pipeline.plain(study.dataset)}
            changed = replace(saved, predictor=predictor, baseline=baseline, config=config)
            saved_model.save(replace(changed, interval=interval), run / "model")
        write_results(run, data, fitted, pipeline.plain(study), notes)
    show_results(run)


def _unseen(
    saved: SavedModel, examples: Examples, since: datetime | None, same_files: bool
) -> tuple[datetime | None, list[str]]:
    """The first index time to use, so that a longer extract does not test on what it taught."""
    last_index, last_label = map(
        datetime.fromisoformat, (saved.last_index_time, saved.last_label_time)
    )
    unseen = max(last_index + timedelta(microseconds=1), last_label)
    if since is None and examples.periodic and examples.index_time.max() >= unseen:
        since = examples.index_time[examples.index_time >= unseen].min().item()
    notes = [f"Only index times from {since:%Y-%m-%d} on are used."] if since else []
    if since and since >= unseen:
        return since, notes
    if same_files:
        raise UserError(
            "These are the files that the model learned from, so testing on them would flatter "
            "it. Give other data, as in dataset.path=FOLDER."
        )
    if (since or examples.index_time.min()) < unseen:
        notes.append(
            "The model learned from some of these index times. If it learned from these patients "
            "too, the results flatter it."
        )
    return since, notes
