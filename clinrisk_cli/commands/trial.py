"""One trial of a search, in a worker. It never looks at a test row."""

from hashlib import sha256
from itertools import count
from typing import NamedTuple

import numpy as np
import optuna
from omegaconf import DictConfig
from threadpoolctl import threadpool_limits

from clinrisk_cli import pipeline
from clinrisk_cli.cohort.holding import TEST, VALIDATION
from clinrisk_cli.commands import sharing
from clinrisk_cli.commands.checks import check_learner
from clinrisk_cli.commands.jobs import as_worker
from clinrisk_cli.errors import UserError
from clinrisk_cli.evaluation.bootstrap import Draws
from clinrisk_cli.evaluation.paired import SIGN, measure, ranking_metric
from clinrisk_cli.features.assembly import Fold, Prepared
from clinrisk_cli.models import fitting
from clinrisk_cli.models.fitting import fit_predictor, learning_rows
from clinrisk_cli.progress import loss_listener
from clinrisk_cli.store.run_directory import scratch_run


class Score(NamedTuple):
    metric: str
    value: float  # on the validation rows, as a mean over the folds
    rows: str  # a hash of those rows' patients and labels


def score(
    cfg: DictConfig, files: sharing.Files, trial: optuna.Trial, wanted: str | None
) -> Score | None:
    """None for a trial that was pruned."""
    check_learner(pipeline.plain(cfg))
    with as_worker(), scratch_run() as run, threadpool_limits(cfg.threads):
        data = sharing.prepare(files, cfg, run)
        classes, recipe = data.examples.classes, pipeline.recipe_of(cfg, data.examples)
        if (metric := ranking_metric(wanted, bool(classes))) != (wanted or metric):
            raise UserError(f"This target has no {wanted}. Try metric={metric}.")
        steps, rows = count(), sha256()
        values: list[float] = []

        def listen(loss: float) -> None:
            if not values:  # later folds would start the curve again
                trial.report(-SIGN[metric] * loss, next(steps))
                if trial.should_prune():
                    raise optuna.TrialPruned

        listening = loss_listener.set(listen)
        try:
            for fold, choosing in _choosing(data):
                predictor = fit_predictor(recipe, *learning_rows(data, fold), classes)
                held = fitting.rows(data.inputs, data.examples, choosing, fold.columns)
                predicted = predictor.predict(held.inputs, np.arange(len(held.y)))
                values += [
                    *measure(metric, held.y, *predicted, held.weight, Draws.once(len(held.y)))
                ]
                rows.update(held.patient.tobytes() + held.y.tobytes())
        except optuna.TrialPruned:
            return None
        finally:
            loss_listener.reset(listening)
    return Score(metric, float(np.mean(values)), rows.hexdigest())


def _choosing(data: Prepared) -> list[tuple[Fold, np.ndarray]]:
    """The folds, each with its validation rows that no other fold tests."""
    untested = np.all([fold.roles != TEST for fold in data.folds], axis=0)
    folds = [(fold, (fold.roles == VALIDATION) & untested) for fold in data.folds]
    if not (folds := [(fold, rows) for fold, rows in folds if rows.any()]):
        raise UserError("A search needs validation rows that no fold tests. Set split.held_out.")
    return folds
