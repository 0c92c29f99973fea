"""What every model promises, checked for each YAML in conf/model and for a user's estimator."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import safetensors.numpy
from models.planted import CONF, make_inputs, make_model, make_rows
from omegaconf import OmegaConf
from scipy.stats import spearmanr
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from clinrisk_cli.errors import UserError
from clinrisk_cli.models.estimator import Estimator

CONFIGS = {path.stem: OmegaConf.load(path) for path in sorted(CONF.glob("*.yaml"))}
NAMES = [*CONFIGS, "estimator"]
QUICK = {
    "epochs": 6,
    "encoder_epochs": 1,
    "encoder": [64, 32],
    "learning_rate": 0.01,
    "width": 16,
    "layers": 2,
    "trees": 40,
    "learning_rates": [0.2],
    "folds": 3,
    "penalties": 12,
    "smallest_penalty": 0.01,
}
QUICKEST = QUICK | {"epochs": 1, "trees": 3, "penalties": 4}

every_model = pytest.mark.parametrize("name", NAMES)
every_target = pytest.mark.parametrize("classes", [0, 2, 3])


def quick(name, classes, settings=QUICK, seed=0):
    if name == "estimator":
        forest = RandomForestClassifier if classes else RandomForestRegressor
        return Estimator(estimator=forest(10, min_samples_leaf=5), classes=classes, seed=seed)
    own = {key: value for key, value in settings.items() if key in CONFIGS[name]}
    return make_model(name, classes, seed, **own)


@cache
def fitted(name, classes):
    return quick(name, classes).fit(make_rows(600, classes), make_rows(100, classes, seed=1))


def assert_adds_up(model, inputs):
    outputs = model.decision_function(inputs)
    assert outputs.shape == (len(inputs), model.outputs)
    assert np.isfinite(outputs).all()
    contributions = model.explain(inputs)
    for output, (base, values) in zip(outputs.T, contributions, strict=True):
        assert values.shape == inputs.flat().shape
        np.testing.assert_allclose(base + values.sum(axis=1), output, rtol=1e-8, atol=1e-8)
    return contributions


@every_model
@every_target
def test_learns_a_planted_signal(name, classes):
    model, test = fitted(name, classes), make_rows(400, classes, seed=2)
    if classes:
        chances = model.predict_proba(test.inputs)
        np.testing.assert_allclose(chances.sum(axis=1), 1)
        assert np.array_equal(model.predict(test.inputs), chances.argmax(axis=1))
        expected = chances @ np.arange(classes)
    else:
        expected = model.predict(test.inputs)
    assert spearmanr(expected, test.y).statistic > 0.55
    assert abs(expected.mean() - test.y.mean()) < 0.25 * test.y.std()
    json.dumps(model.summary(), allow_nan=False)


@every_model
@every_target
def test_contributions_add_up_and_find_the_signal(name, classes):
    inputs = make_inputs(60, seed=2)
    values = assert_adds_up(fitted(name, classes), inputs)[-1].values.toarray()
    names = [feature.name for feature in inputs.columns.flat()]
    assert names[values.std(axis=0).argmax()] in {"age", "lab0@1", "code0@1"}
    lab = names.index("lab0@1")
    raw = inputs.flat().toarray()[:, lab]
    assert spearmanr(raw, values[:, lab], nan_policy="omit").statistic > 0.5


@every_model
@every_target
def test_saved_model_is_the_same_model(name, classes):
    model, inputs = fitted(name, classes), make_inputs(20, seed=2)
    state = safetensors.numpy.load(safetensors.numpy.save(model.state()))
    restored = clone(model).restore(state)
    assert np.array_equal(restored.decision_function(inputs), model.decision_function(inputs))
    if not classes:
        before, after = (m.explain(inputs)[0].values.toarray() for m in (model, restored))
        np.testing.assert_allclose(after, before, atol=1e-9)


@every_model
def test_other_rows_in_the_batch_change_nothing(name):
    model, inputs = fitted(name, 0), make_inputs(40, seed=2)
    together, shares = model.decision_function(inputs), model.explain(inputs)[0].values.toarray()
    for rows in ([0], [1], [30, 7, 7]):
        some = inputs[np.array(rows)]
        np.testing.assert_allclose(model.decision_function(some), together[rows], rtol=1e-10)
        np.testing.assert_allclose(model.explain(some)[0].values.toarray(), shares[rows], atol=1e-7)
    assert_adds_up(model, inputs[:0])


@every_model
def test_same_seed_gives_the_same_model_whatever_the_unit_of_weight(name):
    train, validation = make_rows(100, 2), make_rows(30, 2, seed=1)
    first, second = (
        quick(name, 2, QUICKEST).fit(train._replace(weight=unit * train.weight), validation)
        for unit in (1, 64)
    )
    inputs = validation.inputs
    assert np.array_equal(first.decision_function(inputs), second.decision_function(inputs))


@every_model
def test_weights_count(name):
    train, validation = (make_rows(200, seed=seed) for seed in (0, 1))
    train, validation = (
        rows._replace(y=np.arange(200.0) % 2, weight=1 + 8 * (np.arange(200.0) % 2))
        for rows in (train, validation)
    )
    model = quick(name, 0, QUICKEST).fit(train, validation)
    assert model.predict(validation.inputs).mean() > 0.7


@every_model
def test_a_wild_value_gives_a_tame_prediction(name):
    inputs, y = make_inputs(10, seed=2), make_rows(600).y
    wild = replace(
        inputs, static=inputs.static * 1e9, values=inputs.values * -1e9, counts=inputs.counts * 1e9
    )
    assert np.abs(fitted(name, 0).predict(wild) - y.mean()).max() < 2 * np.ptp(y)


SHAPES = {
    "one value": {"static": 0, "values": 1, "counts": 0, "steps": 1},
    "counts only": {"static": 0, "values": 0},
    "no steps": {"steps": 0},
    "nothing": {"static": 0, "values": 0, "counts": 0, "steps": 0},
}
REFUSED = {("gru", "no steps"), ("gru", "nothing"), ("estimator", "nothing")}
REFUSED |= {("gru_age", shape) for shape in SHAPES if SHAPES[shape].get("static") == 0}


@every_model
@pytest.mark.parametrize("shape", SHAPES)
def test_empty_blocks_and_twenty_rows_of_two_patients(name, shape):
    train, validation = (make_rows(rows, seed=rows, **SHAPES[shape]) for rows in (20, 4))
    train, model = train._replace(patient=np.arange(20) % 2), quick(name, 0, QUICKEST)
    if (name, shape) in REFUSED:
        with pytest.raises(UserError):
            model.fit(train, validation)
    else:
        assert_adds_up(model.fit(train, validation), validation.inputs)


@every_model
def test_a_class_absent_from_training_keeps_its_column(name):
    train, validation = make_rows(60, 2), make_rows(10, 3, seed=1)
    model = quick(name, 3, QUICKEST).fit(train._replace(y=2 * train.y), validation)
    assert model.predict_proba(validation.inputs)[:, 1].max() < 0.01


@every_model
def test_a_constant_target_is_predicted(name):
    rows = make_rows(30)._replace(y=np.full(30, 7.0))
    model = quick(name, 0, QUICKEST).fit(rows, rows)
    np.testing.assert_allclose(model.predict(rows.inputs), 7, rtol=1e-6)


@every_model
def test_one_class_is_refused(name):
    rows = make_rows(20, 2)._replace(y=np.ones(20, int))
    with pytest.raises(UserError, match="one class"):
        quick(name, 2).fit(rows, rows)


@pytest.mark.parametrize("name", CONFIGS)
@pytest.mark.parametrize("bad", [-1, "nonsense"])
def test_every_bad_setting_is_refused(name, bad):
    rows = make_rows(20)
    for setting in set(CONFIGS[name]) - {"_target_"}:
        with pytest.raises(UserError, match=setting):
            clone(quick_template(name)).set_params(**{setting: bad}).fit(rows, rows)


@cache
def quick_template(name):
    return quick(name, 0)
