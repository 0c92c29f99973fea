from dataclasses import replace

import numpy as np
import pytest
import shap
from models.planted import make_model, make_rows
from scipy import sparse
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression

from clinrisk_cli.errors import UserError
from clinrisk_cli.models import linear, stacking
from clinrisk_cli.models.base import mean_one, patient_folds
from clinrisk_cli.models.linear import LinearModel, gram, log_loss, targets


def scaled(model, rows):
    return model.scaler_.matrix(rows.inputs).toarray()


def test_gram_equals_the_dense_product(monkeypatch):
    monkeypatch.setattr(linear, "BLOCK_CELLS", 32 * 70)
    monkeypatch.setattr(linear, "BAND", 5)
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 12)) * (rng.random((200, 12)) < np.tile([0.03, 0.5, 0.06, 0], 3))
    weight, stored = rng.random(200), sparse.csr_array(x)
    np.testing.assert_allclose(gram(stored, weight), x.T * weight @ x, atol=1e-12)
    assert np.array_equal(stored.toarray(), x)


def test_least_squares_equals_scikit_learn():
    rows = make_rows(300)
    model = LinearModel(classes=0, seed=0, count_penalty=0).fit(rows, rows)
    peer = LinearRegression().fit(scaled(model, rows), rows.y, rows.weight)
    np.testing.assert_allclose(model.coef_[:, 0], peer.coef_, atol=1e-3)
    np.testing.assert_allclose(model.intercept_, peer.intercept_, atol=1e-3)


@pytest.mark.parametrize("classes", [2, 3])
def test_logistic_equals_scikit_learn(classes):
    rows = make_rows(300, classes)
    model = LinearModel(classes=classes, seed=0).fit(rows, rows)
    x = scaled(model, rows)
    peer = LogisticRegression(tol=1e-9, max_iter=2000).fit(x, rows.y, mean_one(rows.weight))
    np.testing.assert_allclose(model.predict_proba(rows.inputs), peer.predict_proba(x), atol=1e-3)


def test_one_column_gives_the_plain_line():
    rows = make_rows(20, static=1, steps=0)
    age = rows.inputs.static[:, 0].astype(float)
    line = np.polyval(np.polyfit(age, rows.y, 1, w=np.sqrt(rows.weight)), age)
    model = LinearModel(classes=0, seed=0).fit(rows, rows)
    np.testing.assert_allclose(model.predict(rows.inputs), line, rtol=1e-6)


@pytest.mark.parametrize("name", ["lr", "lasso"])
@pytest.mark.parametrize("classes", [2, 3])
def test_no_columns_give_the_class_shares(name, classes):
    rows = make_rows(30, static=0, steps=0)._replace(y=np.arange(30) ** 3 % 7 % classes)
    rows.y[:classes] = range(classes)
    shares = np.bincount(rows.y, rows.weight) / rows.weight.sum()
    chances = make_model(name, classes).fit(rows, rows).predict_proba(rows.inputs)
    np.testing.assert_allclose(chances, np.tile(shares, (30, 1)), atol=1e-6)


@pytest.mark.parametrize("name", ["lr", "lasso"])
def test_copied_and_constant_columns_change_nothing(name):
    plain, wide = make_rows(200, static=1, steps=0), make_rows(200, static=4, steps=0)
    age = plain.inputs.static
    static = np.hstack([age, age, 3 * age + 1, np.ones_like(age)])
    wide = plain._replace(inputs=replace(wide.inputs, static=static))
    first, second = (make_model(name).fit(r, r).predict(r.inputs) for r in (plain, wide))
    np.testing.assert_allclose(second, first, rtol=1e-3)


def test_separable_classes_stay_finite():
    rows = make_rows(50, static=1, steps=0)
    rows = rows._replace(y=(rows.inputs.static[:, 0] > 50).astype(int))
    model = make_model("lr", 2).fit(rows, rows)
    assert 1 < np.abs(model.decision_function(rows.inputs)).max() < 20


def test_noise_gets_a_stronger_ridge_than_signal():
    train, validation = (make_rows(300, 2, seed, static=60) for seed in (0, 1))
    noise = [rows._replace(y=np.arange(300) % 2) for rows in (train, validation)]
    assert make_model("lr", 2).fit(train, validation).summary()["penalty"] <= 10
    assert make_model("lr", 2).fit(*noise).summary()["penalty"] >= 300


def test_contributions_equal_linear_shap():
    rows = make_rows(80)._replace(weight=np.ones(80))
    model = make_model("lr").fit(rows, rows)
    x = scaled(model, rows)
    peer = shap.LinearExplainer((model.coef_[:, 0], model.intercept_[0]), x).shap_values(x)
    np.testing.assert_allclose(model.explain(rows.inputs)[0].values.toarray(), peer, atol=1e-8)


@pytest.mark.parametrize("name", ["lr", "lasso"])
def test_no_cost_is_negative_and_contributions_still_add_up(name):
    rows = make_rows(300)
    rows = rows._replace(y=np.maximum(rows.y - 1300, 0))
    model, plain = (make_model(name, floor=floor).fit(rows, rows) for floor in (True, False))
    line = plain.predict(rows.inputs)
    assert (line < 0).any()
    assert np.array_equal(model.predict(rows.inputs), np.maximum(line, 0))
    (base, values), (_, whole) = (each.explain(rows.inputs)[0] for each in (model, plain))
    np.testing.assert_allclose(base + values.sum(axis=1), np.maximum(line, 0), atol=1e-9)
    assert np.array_equal(values.toarray()[line >= 0], whole.toarray()[line >= 0])
    signed = rows._replace(y=rows.y - 1)
    assert make_model(name).fit(signed, signed).predict(rows.inputs).min() < -1


@pytest.mark.parametrize("name", ["lr", "lasso", "gbm"])
def test_inputs_taken_in_blocks_give_the_same_model(name, monkeypatch):
    rows, settings = make_rows(200), {"trees": 5} if name == "gbm" else {}
    whole = make_model(name, **settings).fit(rows, rows).predict(rows.inputs)
    monkeypatch.setattr(stacking, "BLOCK_ENTRIES", 500)
    assert np.array_equal(make_model(name, **settings).fit(rows, rows).predict(rows.inputs), whole)


def test_lasso_equals_scikit_learn_in_every_fold():
    rows = make_rows(200, counts=30)
    model = make_model("lasso", folds=4, penalties=30).fit(rows, rows)
    x, fold = scaled(model, rows), patient_folds(rows.patient, 4, seed=0)

    def peer(penalty, kept):
        return Lasso(penalty, tol=1e-8).fit(x[kept], rows.y[kept], rows.weight[kept])

    def held_out_loss(penalty):
        predicted = np.empty(200)
        for k in range(4):
            predicted[fold == k] = peer(penalty, fold != k).predict(x[fold == k])
        return np.average((predicted - rows.y) ** 2, weights=rows.weight)

    losses = [held_out_loss(penalty) for penalty in model.penalties_]
    np.testing.assert_allclose(model.losses_, losses, rtol=2e-3)
    assert model.penalty_ == model.penalties_[np.argmin(losses)]
    assert len(losses) < 30
    np.testing.assert_allclose(model.coef_[:, 0], peer(model.penalty_, fold >= 0).coef_, atol=0.2)


@pytest.mark.parametrize("classes", [2, 3])
def test_logistic_lasso_meets_the_optimality_conditions(classes):
    rows = make_rows(300, classes)
    model = make_model("lasso", classes, folds=3, penalties=15, smallest_penalty=0.01).fit(
        rows, rows
    )
    residual = log_loss(model.decision_function(rows.inputs), targets(rows.y, classes))[1]
    slope = scaled(model, rows).T * rows.weight @ residual / rows.weight.sum() / model.penalty_
    kept = model.coef_ != 0
    assert 3 <= kept.sum() < kept.size
    np.testing.assert_allclose(slope[kept], -np.sign(model.coef_[kept]), atol=0.05)
    assert np.abs(slope[~kept]).max() < 1.05


def test_folds_keep_a_patient_together():
    patient = np.random.default_rng(0).integers(0, 50, 400) * 1000
    fold = patient_folds(patient, 10, seed=0)
    assert set(fold) == set(range(10))
    assert len(set(zip(patient, fold, strict=True))) == 50
    with pytest.raises(UserError, match="two or more"):
        patient_folds(np.zeros(5, int), 10, seed=0)
