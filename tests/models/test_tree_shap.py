from itertools import permutations

import lightgbm as lgb
import numpy as np
import pytest
from scipy import sparse

from clinrisk_cli.models import tree_shap as module
from clinrisk_cli.models.tree_shap import tree_shap


def table(rows, columns, seed):
    """Half zeros, with unknown values in every other column."""
    rng = np.random.default_rng(seed)
    x = (rng.normal(size=(rows, columns)) * (rng.random((rows, columns)) < 0.5)).astype(np.float32)
    x[:, ::2][rng.random(x[:, ::2].shape) < 0.15] = np.nan
    return x


def grow(x, y, trees, **settings):
    settings |= {"verbosity": -1, "min_data_in_leaf": 2, "min_data_in_bin": 1}
    return lgb.train(settings, lgb.Dataset(x, y), trees)


def assert_equals_lightgbm(booster, x):
    outputs = tree_shap(booster, sparse.csr_matrix(x))
    ours = np.hstack([np.c_[values.toarray(), base] for base, values in outputs])
    np.testing.assert_allclose(ours, booster.predict(x, pred_contrib=True), rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(
    "settings",
    [
        {"num_leaves": 2},
        {"num_leaves": 150},
        {"objective": "binary", "extra_trees": True},
        {"objective": "multiclass", "num_class": 4},  # the last class is absent
    ],
)
def test_equals_lightgbm_also_on_values_that_training_never_saw(settings, monkeypatch):
    monkeypatch.setattr(module, "BLOCK_CELLS", 512 * 130)
    x, new = table(1000, 12, seed=0), table(300, 12, seed=1)
    score = np.nan_to_num(x, nan=2) @ np.linspace(-1, 1, 12)
    edges = {"binary": [0], "multiclass": [-1, 1]}.get(settings.get("objective"))
    new[:20], new[20:30], new[30:40] = np.nan, np.inf, -np.inf
    assert_equals_lightgbm(
        grow(x, np.digitize(score, edges) if edges else score, 6, **settings), new
    )


def test_a_path_through_forty_inputs():
    x = np.repeat(np.eye(41, 40, dtype=np.float32), 3, axis=0)
    booster = grow(x, x @ 1.2 ** -np.arange(40), 1, num_leaves=41)
    assert booster.trees_to_dataframe().node_depth.max() > 35
    assert_equals_lightgbm(booster, np.r_[x, table(50, 40, seed=0)])


def test_equals_the_mean_gain_over_all_orders_of_the_inputs():
    x = np.nan_to_num(table(200, 4, seed=0))
    booster = grow(x, x[:, 0] * x[:, 1] + np.sin(3 * x[:, 2]) + x[:, 3], 1, num_leaves=20)
    root, row = booster.dump_model()["tree_info"][0]["tree_structure"], x[3]

    def expected(node, known):
        if "leaf_value" in node:
            return node["leaf_value"]
        left, right = node["left_child"], node["right_child"]
        share = left.get("leaf_count", left.get("internal_count")) / node["internal_count"]
        if node["split_feature"] in known:
            share = float(row[node["split_feature"]]) <= node["threshold"]
        return share * expected(left, known) + (1 - share) * expected(right, known)

    gains = np.zeros(4)
    for order in permutations(range(4)):
        gains[list(order)] += np.diff([expected(root, order[:k]) for k in range(5)]) / 24
    values = tree_shap(booster, sparse.csr_matrix(row[None]))[0].values
    np.testing.assert_allclose(values.toarray()[0], gains, atol=1e-12)
