"""From training and validation rows to a predictor: impute, sample, fit, calibrate."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from clinrisk_cli.binding import bind
from clinrisk_cli.cohort.examples import Examples
from clinrisk_cli.cohort.holding import TRAIN, VALIDATION
from clinrisk_cli.errors import UserError, nearest
from clinrisk_cli.features.assembly import Fold, Prepared
from clinrisk_cli.features.imputers import Imputer
from clinrisk_cli.features.inputs import PAST_TARGET, Columns, Inputs
from clinrisk_cli.models.base import Model, Rows
from clinrisk_cli.models.calibration import calibrate, rescale
from clinrisk_cli.models.estimator import Estimator
from clinrisk_cli.models.predictor import Predictor
from clinrisk_cli.progress import track, working

BASELINE_MODEL = {"_target_": "clinrisk_cli.models.linear.LinearModel"}
Cost = float | dict[str, float] | None


@dataclass(frozen=True)
class Recipe:
    """How to fit. The model and the imputer are unfitted, and stay so."""

    model: Model
    imputer: Imputer | None = None
    sampler: Any = None  # one of imbalanced-learn's
    costs: Cost | list[Cost] = None  # a list is tried on the validation rows
    cost_sensitive: bool = False
    calibrate: bool = False


def build_model(config: Any, classes: int, seed: int) -> Model:
    """One of clinrisk's models, or a user's scikit-learn estimator made into one."""
    bound: Any = bind(config)
    if isinstance(bound.func, type) and issubclass(bound.func, Model):
        return bound(classes=classes, seed=seed)
    return Estimator(estimator=bound(), classes=classes, seed=seed)


def rows(inputs: Inputs, examples: Examples, chosen: np.ndarray, columns: Columns) -> Rows:
    labels = examples.y[chosen], examples.weight[chosen], examples.patient[chosen]
    return Rows(inputs[chosen].select(columns), *labels)


def learning_rows(data: Prepared, fold: Fold) -> tuple[Rows, Rows]:
    """The training rows and the validation rows."""
    train, validation = (
        rows(data.inputs, data.examples, fold.roles == role, fold.columns)
        for role in (TRAIN, VALIDATION)
    )
    return train, validation


def fit_predictor(
    recipe: Recipe, train: Rows, validation: Rows, classes: tuple[str, ...]
) -> Predictor:
    imputer = deepcopy(recipe.imputer)
    if imputer:
        with working("Imputing"):
            imputer.fit(train.inputs)
            train, validation = (
                part._replace(inputs=imputer.transform(part.inputs)) for part in (train, validation)
            )
    if classes:
        return replace(_fit_classes(recipe, train, validation, classes), imputer=imputer)
    if recipe.sampler:
        raise UserError("A sampler needs a target with classes. Use sampler=none.")
    model = deepcopy(recipe.model).fit(train, validation)
    return Predictor(train.inputs.columns, model, classes, np.ones(0), imputer)


def fit_baseline(train: Rows, validation: Rows, rival: Predictor) -> Predictor:
    """A line through the target's last value where there is one, and otherwise a constant."""
    past = tuple(feature for feature in rival.columns.values if feature.name == PAST_TARGET)
    columns = Columns((), past, (), rival.columns.steps[-1:])
    train, validation = (r._replace(inputs=r.inputs.select(columns)) for r in (train, validation))
    line = build_model(BASELINE_MODEL, len(rival.classes), 0).fit(train, validation)
    # Inverse class shares leave a constant with a tie, so it names the commonest class instead.
    return Predictor(columns, line, rival.classes, rival.costs if past else rival.costs**0)


def recalibrated(predictor: Predictor, spare: Rows) -> Predictor:
    """With a slope and an intercept that suit other data."""
    outputs = predictor.raw_outputs(spare.inputs)
    if predictor.classes:
        return replace(
            predictor, calibration=calibrate(outputs, spare, np.ones(len(predictor.classes)))
        )
    return replace(predictor, calibration=rescale(outputs[:, 0], spare))


def bootstrap_refits(
    recipe: Recipe, train: Rows, validation: Rows, classes: tuple[str, ...], count: int
) -> Iterator[Predictor]:
    """Fits on training patients drawn with replacement."""
    rng = np.random.default_rng(recipe.model.seed)
    patients, position = np.unique(train.patient, return_inverse=True)
    for _ in track(range(count), "Refitting"):
        times = rng.multinomial(len(patients), np.full(len(patients), 1 / len(patients)))
        drawn = np.repeat(np.arange(len(position)), times[position])
        yield fit_predictor(recipe, Rows._make(part[drawn] for part in train), validation, classes)


def _fit_classes(
    recipe: Recipe, train: Rows, validation: Rows, classes: tuple[str, ...]
) -> Predictor:
    shares = _shares(train, classes)
    settings = recipe.costs if isinstance(recipe.costs, list) else [recipe.costs]
    candidates = [_costs(setting, shares, classes) for setting in settings or [None]]
    if recipe.sampler:
        from clinrisk_cli.features.sampling import resample

        with working("Sampling"):
            train = Rows(*resample(recipe.sampler, *train, recipe.model.seed))

    def fit(costs: np.ndarray) -> Predictor:
        weighted = train._replace(weight=train.weight * costs[train.y] ** recipe.cost_sensitive)
        bend = _shares(weighted, classes) / shares
        # Early stopping must judge the model by the class shares that it is being taught.
        bent = validation._replace(weight=validation.weight * bend[validation.y])
        model = deepcopy(recipe.model).fit(weighted, bent)
        predictor = Predictor(train.inputs.columns, model, classes, costs)
        if not (recipe.calibrate or recipe.sampler or recipe.cost_sensitive):
            return predictor
        logits = model.decision_function(validation.inputs).astype(np.float64)
        return replace(predictor, calibration=calibrate(logits, validation, bend))

    if len(candidates) == 1:
        return fit(candidates[0])
    if not recipe.cost_sensitive:
        raise UserError("A list of costs is for tuning the training. Add cost_sensitive=true.")
    return max(map(fit, candidates), key=lambda fitted: _macro_auroc(fitted, validation))


def _shares(part: Rows, classes: tuple[str, ...]) -> np.ndarray:
    return np.bincount(part.y, part.weight, len(classes)) / part.weight.sum()


def _costs(setting: Cost, shares: np.ndarray, classes: tuple[str, ...]) -> np.ndarray:
    """The cost of missing each class."""
    if setting is None:
        return 1 / shares
    if not isinstance(setting, dict):
        setting = {name: setting for k, name in enumerate(classes) if k != shares.argmax()}
    named = {str(name): cost for name, cost in setting.items()}
    for name in named:
        if name not in classes:
            raise UserError(f"costs names '{name}', which is no class. {nearest(name, classes)}")
    return np.array([named.get(name, 1) for name in classes], dtype=float)


def _macro_auroc(predictor: Predictor, part: Rows) -> float:
    probability = predictor.model.predict_proba(part.inputs)
    return float(np.mean([roc_auc_score(part.y == k, probability[:, k]) for k in set(part.y)]))
