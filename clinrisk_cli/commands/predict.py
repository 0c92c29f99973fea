"""`clinrisk predict`: a ranked list of living, enrolled patients, with each one's reasons."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from omegaconf import DictConfig
from threadpoolctl import threadpool_limits

from clinrisk_cli import pipeline
from clinrisk_cli.cohort.examples import Examples, of_patients
from clinrisk_cli.cohort.freshness import departed
from clinrisk_cli.cohort.scales import meaning
from clinrisk_cli.commands import applying
from clinrisk_cli.commands.setup import start_run
from clinrisk_cli.data.id_lists import listed_patients
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.errors import UserError
from clinrisk_cli.evaluation.drift import Comparison
from clinrisk_cli.report import terminal
from clinrisk_cli.report.ranking import ranked, reason_columns, score_shard, severity_of


def run(cfg: DictConfig) -> None:
    saved, study = applying.open_model(cfg)
    blocks = pipeline.blocks_of(study)
    with (
        start_run("predict", cfg) as run,
        threadpool_limits(cfg.threads),
        pipeline.engine_of(cfg) as engine,
    ):
        tables, examples, design = applying.patients_to_score(study, run, saved)
        _, score = severity_of(saved, examples, cfg.rank_by)
        rows, notes = _wanted(cfg, tables, examples)
        shards, comparison = (
            pipeline.shards_of(cfg, engine),
            Comparison(saved.predictor.columns, saved.reference),
        )

        def scored(chosen: np.ndarray, reasons: int, seen: Callable) -> pd.DataFrame:
            job, parts = partial(score_shard, saved, cfg.rank_by, reasons), []
            for table, own in shards.map(
                job, tables, examples.part(chosen), design, blocks, "Scoring"
            ):
                parts.append(table)
                seen(own)
            return pd.concat(parts).set_axis(chosen)

        explained = min(len(rows), cfg.top or len(rows), cfg.reasons_for or len(rows))
        at_once = cfg.reasons if explained == len(rows) else 0
        with run.stage("score"):
            scores = ranked(scored(rows, at_once, comparison.merge), cfg.top)
        if cfg.reasons and not at_once:
            with run.stage("reasons"):
                first = scored(np.sort(scores.index[:explained]), cfg.reasons, lambda _: None)
                scores = scores.join(first[reason_columns(cfg.reasons)])
            if explained < len(scores):
                notes += [f"The first {explained:,} have reasons. For all, add reasons_for=null."]
        scores.insert(
            0, "patient_id", of_patients(tables, "patient_id", scores.pop("patient").to_numpy())
        )
        scale = meaning(saved.config, saved.predictor.classes)
        with run.stage("write"):
            run.write_frame("scores.csv", scores.assign(y_pred_is=scale))
        if (tied := scores["score"].duplicated(keep=False).mean()) > 0.5:
            notes += [f"{tied:.0%} of the listed share a score, and their order is only by id."]
        notes += applying.write_comparison(run, saved, comparison)
    shown = scores.head(10).drop(columns="index_time").filter(regex="^(?!reason_([2-9]|\\d\\d)|p_)")
    terminal.show(
        f"The first {len(shown)} of {len(rows):,} patients, as of {str(design.as_of)[:10]}",
        shown.columns,
        shown.itertuples(index=False),
        f"y_pred is {scale}. The score is {score}.",
        *notes,
        f"Data: {run.source}.",
        f"Scores: {run / 'scores.csv'}",
    )


def _wanted(cfg: DictConfig, tables: Tables, examples: Examples) -> tuple[np.ndarray, list[str]]:
    """The examples to score, and a sentence on each kind that is left out."""
    rows, notes = np.arange(len(examples)), []
    if not cfg.as_of and len(gone := np.flatnonzero(np.isin(examples.patient, departed(tables)))):
        rows = np.delete(rows, gone)
        notes += [f"Left out, as they have since died or left: {len(gone):,} patients."]
    if cfg.exclude:
        left_out, unknown = listed_patients(tables, Path(cfg.exclude))
        listed = np.isin(examples.patient[rows], left_out)
        rows = rows[~listed]
        notes += [f"Left out on request: {listed.sum():,} patients."]
        notes += [f"Ids to leave out that no patient has: {unknown:,}."] * bool(unknown)
    if not len(rows):
        raise UserError(f"Nobody is left to score. {' '.join(notes)}")
    return rows, notes
