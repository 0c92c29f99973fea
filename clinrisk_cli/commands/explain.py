"""`clinrisk explain`: one patient's timeline of contributions."""

from collections.abc import Iterator

import numpy as np
from omegaconf import DictConfig, OmegaConf
from threadpoolctl import threadpool_limits

from clinrisk_cli import pipeline
from clinrisk_cli.cohort.examples import patient_column
from clinrisk_cli.cohort.scales import meaning
from clinrisk_cli.commands import applying
from clinrisk_cli.commands.setup import start_run
from clinrisk_cli.errors import UserError
from clinrisk_cli.explanation.timeline import timelines
from clinrisk_cli.models.fitting import bootstrap_refits, learning_rows
from clinrisk_cli.models.predictor import Predictor
from clinrisk_cli.report import terminal
from clinrisk_cli.report.ranking import severity_of
from clinrisk_cli.report.timeline import draw
from clinrisk_cli.store.run_directory import Run
from clinrisk_cli.store.saved_model import SavedModel


def run(cfg: DictConfig) -> None:
    saved, study = applying.open_model(cfg)
    classes = saved.predictor.classes
    with start_run("explain", cfg) as run, threadpool_limits(cfg.threads):
        refits = _refits(study, run, saved) if cfg.refits else iter(())
        tables, examples, design = applying.patients_to_score(study, run, saved)
        day = str(design.as_of)[:10]
        own = np.flatnonzero(patient_column(tables, "patient_id")[examples.patient] == cfg.patient)
        if not len(own):
            raise UserError(
                f"No patient '{cfg.patient}' is alive, enrolled and in the cohort as of "
                f"{day}. Check the id, or give another as_of."
            )
        one = examples.part(own)
        severity, _ = severity_of(saved, one, cfg.rank_by)
        inputs = pipeline.shards_of(study).inputs(tables, one, design, pipeline.blocks_of(study))
        with run.stage("explain"):
            [table] = timelines(saved.predictor, inputs, severity, refits)
        run.write_frame("timeline.csv", table)
        predicted = saved.predictor.predict(inputs, np.arange(1))
        score = (
            predicted.y if predicted.probability is None else predicted.probability @ severity[0]
        )
        title = f"Patient {cfg.patient} as of {day}: score {terminal.figure(score[0])}"
        scale = {0: meaning(saved.config, ()), 2: "the log-odds"}.get(len(classes), "the score")
        draw(run / "timeline.png", table, title, scale, run.source)
    shown = table.drop(columns="steps_ago").head(12)
    notes = f"Contributions are to {scale}.", f"Data: {run.source}.", f"Run: {run.folder}"
    terminal.show(title, shown.columns, shown.itertuples(index=False), *notes)


def _refits(study: DictConfig, run: Run, saved: SavedModel) -> Iterator[Predictor]:
    """The model fitted again, on bootstrap samples of the patients that it learned from."""
    training = OmegaConf.create(pipeline.plain(study) | {"dataset": saved.config["dataset"]})
    data = pipeline.prepare(training, run)
    if run.manifest["inputs"] != saved.inputs:
        raise UserError(
            "Refitting needs the files that the model learned from, and they have changed."
        )
    recipe, fold = pipeline.recipe_of(training, data.examples), data.folds[-1]
    return bootstrap_refits(recipe, *learning_rows(data, fold), data.examples.classes, study.refits)
