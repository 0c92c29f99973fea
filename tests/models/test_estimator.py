import numpy as np
import pytest
import skops.io
from models.planted import make_rows
from sklearn.base import clone
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import LinearSVC

from clinrisk_cli.errors import UserError
from clinrisk_cli.models.base import mean_one
from clinrisk_cli.models.estimator import Estimator


def fit(estimator, rows, classes=0):
    return Estimator(estimator=estimator, classes=classes, seed=0).fit(rows, rows)


@pytest.mark.parametrize(
    "estimator",
    [
        HistGradientBoostingClassifier(max_iter=5),
        GradientBoostingClassifier(n_estimators=5),
        KNeighborsClassifier(),
        MLPClassifier((4,), learning_rate_init=0.05, tol=0.1),
        make_pipeline(StandardScaler(), LogisticRegression()),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
@pytest.mark.parametrize("shape", [{}, {"counts": 40}], ids=["dense", "sparse"])
def test_common_estimators_are_saved_and_restored(estimator, shape):
    rows = make_rows(100, 2, **shape)
    if shape:
        rows.inputs.counts.data[rows.inputs.counts.data < 2] = 0
    model = fit(estimator, rows, 2)
    restored = clone(model).restore(model.state())
    assert np.array_equal(restored.predict_proba(rows.inputs), model.predict_proba(rows.inputs))


def test_a_pipeline_gets_the_weights_and_its_own_contributions():
    rows = make_rows(100)
    model = fit(make_pipeline(FunctionTransformer(), Ridge()), rows)
    x = model.scaler_.matrix(rows.inputs).toarray()
    peer = Ridge().fit(x, rows.y, mean_one(rows.weight))
    np.testing.assert_allclose(model.predict(rows.inputs), peer.predict(x))
    shares = model.explain(rows.inputs)[0].values.toarray()
    np.testing.assert_allclose(shares, x * peer.coef_, atol=1e-8)


def test_an_estimator_without_weights_gets_rows_in_proportion():
    rows = make_rows(200)._replace(y=np.arange(200) % 2, weight=1 + 8 * (np.arange(200) % 2))
    model = fit(KNeighborsRegressor(190), rows._replace(weight=np.where(rows.y, 3.0, 0)))
    assert (model.predict(rows.inputs) == 1).all()


@pytest.mark.parametrize(
    ("estimator", "classes", "message"),
    [
        (Ridge(), 2, "no probabilities"),
        (LinearSVC(), 2, "no probabilities"),
        (LogisticRegression(), 0, "not a regressor"),
        (Ridge(alpha=-1), 0, "alpha"),
        ({}, 0, "not a scikit-learn estimator"),
    ],
)
def test_an_unsuitable_estimator_is_refused(estimator, classes, message):
    with pytest.raises(UserError, match=message):
        fit(estimator, make_rows(30, classes), classes)


@pytest.mark.parametrize("function", [make_rows, clone])
def test_a_saved_file_that_names_foreign_code_is_refused(function):
    model = fit(Ridge(), make_rows(30))
    foreign = np.frombuffer(skops.io.dumps(FunctionTransformer(function)), np.uint8)
    with pytest.raises(UserError, match=function.__name__):
        clone(model).restore(model.state() | {"estimator": foreign})
