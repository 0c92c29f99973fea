"""`clinrisk predict`: a ranked list of living, enrolled patients, with each one's reasons."""

from pathlib import Path

import numpy as np
import pandas as pd
from omegaconf import DictConfig
from threadpoolctl import threadpool_limits

from clinrisk_cli import pipeline
from clinrisk_cli.cohort.examples import patient_column
from clinrisk_cli.cohort.freshness import departed
from clinrisk_cli.cohort.scales import meaning
from clinrisk_cli.commands import applying
from clinrisk_cli.commands.setup import start_run
from clinrisk_cli.data.id_lists import listed_patients
from clinrisk_cli.errors import UserError
from clinrisk_cli.evaluation.drift import Comparison
from clinrisk_cli.features.assembly import build_inputs
from clinrisk_cli.features.history import History
from clinrisk_cli.progress import track
from clinrisk_cli.report import terminal
from clinrisk_cli.report.ranking import ranked, score_table, severity_of


def run(cfg: DictConfig) -> None:
    if cfg.batch < 1 or not 0 <= cfg.reasons <= 20:
        raise UserError("batch must be 1 or more, and reasons from 0 to 20.")
    saved, study = applying.open_model(cfg)
    blocks = pipeline.blocks_of(study)
    with start_run("predict", cfg) as run, threadpool_limits(cfg.threads):
        tables, examples, design = applying.patients_to_score(study, run, saved)
        severity, score = severity_of(saved, examples, cfg.rank_by)
        rows, notes = np.arange(len(examples)), []
        if not cfg.as_of and len(
            gone := np.flatnonzero(np.isin(examples.patient, departed(tables)))
        ):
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
        comparison, parts = Comparison(saved.predictor.columns, saved.reference), []
        ids = patient_column(tables, "patient_id")
        with run.stage("score"):
            for start in track(range(0, len(rows), cfg.batch), "Scoring"):
                chosen = rows[start : start + cfg.batch]
                batch, own = examples.part(chosen), severity[chosen]
                inputs = build_inputs(History(tables, batch, design), blocks)
                comparison.add(inputs)
                parts.append(score_table(saved, batch, ids, inputs, own, cfg.top, cfg.reasons))
        scores = ranked(pd.concat(parts), cfg.top)
        scale = meaning(saved.config, saved.predictor.classes)
        run.write_frame("scores.csv", scores.assign(y_pred_is=scale))
        if (tied := scores["score"].duplicated(keep=False).mean()) > 0.5:
            notes += [f"{tied:.0%} of the listed share a score, and their order is only by id."]
        notes += applying.write_comparison(run, saved, comparison)
    shown = scores.drop(columns="index_time").filter(regex="^(?!reason_([2-9]|\\d\\d)|p_)").head(10)
    terminal.show(
        f"The first {len(shown)} of {len(rows):,} patients, as of {str(design.as_of)[:10]}",
        shown.columns,
        shown.itertuples(index=False),
        f"y_pred is {scale}. The score is {score}.",
        *notes,
        f"Data: {run.source}.",
        f"Scores: {run / 'scores.csv'}",
    )
