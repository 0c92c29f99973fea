import numpy as np
import pytest
import shap
from models.planted import make_model, make_rows
from threadpoolctl import threadpool_limits

from clinrisk_cli.errors import UserError

ONE_POINT = {"learning_rates": [0.2], "depths": [5], "trees": 20}


def dense(inputs):
    return np.c_[inputs.flat().toarray(), np.zeros(len(inputs))]


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_contributions_equal_tree_shap(classes):
    train, test = make_rows(1500, classes), make_rows(200, classes, seed=1)
    model = make_model("gbm", classes, **ONE_POINT, leaf_rows=5).fit(train, test)
    peer = shap.TreeExplainer(model.booster_)(dense(test.inputs)).values
    ours = np.dstack([values.toarray() for _, values in model.explain(test.inputs)])
    np.testing.assert_allclose(ours, np.atleast_3d(peer)[:, :-1], atol=1e-8)


@pytest.mark.parametrize("classes", [0, 3])
def test_gain_shares_add_up(classes):
    rows = make_rows(300, classes)
    model = make_model("gbm", classes, **ONE_POINT, contributions="gain").fit(rows, rows)
    totals = [base + values.sum(axis=1) for base, values in model.explain(rows.inputs)]
    np.testing.assert_allclose(np.transpose(totals), model.decision_function(rows.inputs))


def test_gain_shares_follow_the_gains_on_the_path():
    rows = make_rows(500)
    settings = {"trees": 1, "leaves": 3, "row_share": 1, "column_share": 1, "extra_trees": False}
    model = make_model("gbm", **ONE_POINT | settings, contributions="gain").fit(rows, rows)
    splits = model.booster_.trees_to_dataframe().dropna(subset="split_gain")
    columns = splits.split_feature.str.removeprefix("Column_").astype(int).tolist()
    base, values = model.explain(rows.inputs)[0]
    shares = values.toarray()[:, columns]
    deep = shares[shares.all(axis=1)]
    assert len(set(columns)) == 2
    assert 0 < len(deep) < 500
    gains = splits.split_gain.to_numpy()
    np.testing.assert_allclose(deep[:, 0] / deep[:, 1], gains[0] / gains[1])
    np.testing.assert_allclose(base, model.predict(rows.inputs).mean())


def test_search_finds_the_depth_that_an_interaction_needs():
    rows = make_rows(1200, static=2, steps=0)
    rows = rows._replace(y=np.sign(np.nan_to_num(rows.inputs.static - 50).prod(axis=1)))
    settings = {"depths": [1, 4], "learning_rates": [0.3], "trees": 40, "search_rows": 600}
    summary = make_model("gbm", **settings).fit(rows, rows).summary()
    assert summary["max_depth"] == 4
    assert len(summary["search"]) == 2


def test_the_search_is_the_same_on_any_number_of_threads():
    rows, searches = make_rows(600), []
    for threads in 1, 2:
        with threadpool_limits(threads):
            model = make_model("gbm", trees=8, depths=[1, 4]).fit(rows, rows)
        searches.append([point["loss"] for point in model.summary()["search"]])
    np.testing.assert_allclose(*searches, rtol=1e-12)
    assert len(set(searches[0])) == 4


def test_stops_at_the_best_tree():
    model = make_model("gbm", **ONE_POINT | {"trees": 1000}, patience=5)
    validation = make_rows(100, seed=1)
    summary = model.fit(make_rows(200), validation).summary()
    assert len(summary["validation_loss"]) == summary["trees"] + 5
    errors = model.predict(validation.inputs) - validation.y
    loss = np.average(errors**2, weights=validation.weight)
    assert loss == pytest.approx(min(summary["validation_loss"]), rel=1e-5)


def test_needs_validation_rows():
    with pytest.raises(UserError, match="validation"):
        make_model("gbm").fit(make_rows(20), make_rows(0))
