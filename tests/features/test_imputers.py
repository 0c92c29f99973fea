from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hydra.utils import instantiate
from omegaconf import OmegaConf
from safetensors.numpy import load, save
from scipy import sparse
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.linear_model import Ridge

from clinrisk_cli.errors import UserError
from clinrisk_cli.features.imputers import Imputer, compare_imputers
from clinrisk_cli.features.inputs import Columns, Feature, Inputs

CONF = Path(__file__).parents[2] / "conf" / "imputer"
NAMES = ["median", "knn", "mice", "softimpute", "autoencoder"]
nan = np.nan


def make(name, seed=0, **settings):
    quick = {"updates": 120} if name == "autoencoder" else {}
    return instantiate(OmegaConf.load(CONF / f"{name}.yaml"), seed=seed, **quick | settings)


def as_inputs(values):
    values = np.asarray(values, np.float32)
    size, steps, width = values.shape
    labs = tuple(Feature(f"lab{i}", f"Lab {i}") for i in range(width))
    return Inputs(
        static=np.zeros((size, 0), np.float32),
        values=values,
        counts=sparse.csr_array((size, 0), dtype=np.float32),
        observed=np.ones((size, steps), bool),
        columns=Columns((), labs, (), tuple(map(str, range(steps)))),
    )


def labs(size, seed):
    """Four labs on very different scales that follow one hidden state: complete, and with gaps."""
    rng = np.random.default_rng(seed)
    score = rng.normal(size=(size, 1, 1)) * [1, -1, 1, 1] + 0.3 * rng.normal(size=(size, 3, 4))
    truth = (10 + score) * [0.01, 1, 30, 1000]
    return truth, as_inputs(np.where(rng.random(truth.shape) < 0.35, nan, truth))


def scaled(values):
    """The documented scaling, as a matrix, with the function that undoes it."""
    lower, median, upper = np.nanpercentile(values.astype(float), [25, 50, 75], axis=(0, 1))

    def undo(matrix):
        raw = median + (upper - lower) * np.sinh(matrix.reshape(values.shape))
        return raw.clip(np.nanmin(values, axis=(0, 1)), np.nanmax(values, axis=(0, 1)))

    return np.arcsinh((values - median) / (upper - lower)).reshape(len(values), -1), undo


@pytest.fixture(scope="module", params=NAMES)
def fitted(request):
    return request.param, make(request.param).fit(labs(400, 0)[1])


def test_every_option_is_tested():
    assert {path.stem for path in CONF.glob("*.yaml")} == {"none", *NAMES}


def test_fills_the_gaps_and_nothing_else(fitted):
    _, new = labs(100, 1)
    new.values[0] = nan
    before = new.values.copy()
    filled = fitted[1].transform(new).values
    assert filled.dtype == np.float32 and np.isfinite(filled).all()
    np.testing.assert_array_equal(filled[~np.isnan(before)], before[~np.isnan(before)])
    np.testing.assert_array_equal(new.values, before)


def test_a_row_does_not_depend_on_the_others(fitted):
    _, new = labs(2_100, 1)
    together = fitted[1].transform(new).values
    for row in (0, 7, 2_099):
        alone = fitted[1].transform(new[row : row + 1]).values
        np.testing.assert_allclose(alone[0], together[row], rtol=1e-6)


def test_saved_state_and_same_seed_give_the_same_values(fitted):
    name, imputer = fitted
    _, new = labs(50, 1)
    expected = imputer.transform(new).values
    restored = make(name, seed=9).restore(load(save(imputer.state())))
    np.testing.assert_allclose(restored.transform(new).values, expected, rtol=1e-6)
    np.testing.assert_array_equal(make(name).fit(labs(400, 0)[1]).transform(new).values, expected)


def test_all_but_the_median_use_the_other_cells(fitted):
    name, imputer = fitted
    truth, new = labs(300, 1)
    error = (imputer.transform(new).values - truth) / truth.std(axis=(0, 1))
    rmse = np.sqrt(np.mean(error[np.isnan(new.values)] ** 2))
    assert rmse > 0.9 if name == "median" else rmse < 0.5  # the noise alone is 0.29


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("train", "new", "expected"),
    [
        (np.zeros((5, 3, 0)), np.zeros((2, 3, 0)), np.zeros((2, 3, 0))),
        ([[[nan]], [[nan]]], [[[nan]], [[4]]], [[[0]], [[4]]]),
        ([[[7]]], [[[nan]]], [[[7]]]),
        ([[[7, 2]], [[7, 2]]], [[[nan, 900]]], [[[7, 900]]]),
        ([[[nan], [1]], [[nan], [5]]], [[[nan], [2]], [[8], [2]]], [[[3], [2]], [[8], [2]]]),
    ],
    ids=["no features", "never measured", "one cell", "constant", "step never measured"],
)
def test_degenerate_training_rows(name, train, new, expected):
    imputer = make(name, **{"updates": 2} if name == "autoencoder" else {}).fit(as_inputs(train))
    restored = make(name).restore(load(save(imputer.state())))
    np.testing.assert_array_equal(restored.transform(as_inputs(new)).values, expected)


def test_median_is_of_training_rows_over_all_steps():
    imputer = make("median").fit(as_inputs([[[1, 10], [2, nan]], [[9, 30], [nan, nan]]]))
    filled = imputer.transform(as_inputs([[[nan, 500], [100, nan]]])).values
    np.testing.assert_array_equal(filled, [[[2, 500], [100, 20]]])


def test_knn_copies_the_nearest_row_and_keeps_few_donors():
    train = as_inputs([[[1, 100]], [[2, 300]], [[3, 200]]])
    filled = make("knn", neighbours=1).fit(train).transform(as_inputs([[[2.1, nan]], [[0, nan]]]))
    np.testing.assert_allclose(filled.values[:, 0, 1], [300, 100])
    assert len(make("knn", max_donors=2).fit(train).state()["donors"]) == 2


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("predictors", [4, 60])
def test_mice_replays_what_scikit_learn_does(predictors):
    _, train = labs(200, 0)
    matrix, undo = scaled(train.values)
    chain = IterativeImputer(
        Ridge(alpha=30), max_iter=5, tol=0, n_nearest_features=predictors, random_state=0
    )
    filled = make("mice", max_predictors=predictors).fit(train).transform(train).values
    np.testing.assert_allclose(filled, undo(chain.fit_transform(matrix)), rtol=1e-5)


def test_softimpute_agrees_with_the_textbook_iteration():
    _, train = labs(200, 0)
    matrix, undo = scaled(train.values)
    filled = np.nan_to_num(matrix)
    threshold = 0.1 * np.linalg.norm(filled, 2)
    for _ in range(300):
        left, singular, right = np.linalg.svd(filled, full_matrices=False)
        fit = left * np.maximum(singular - threshold, 0) @ right
        filled = np.where(np.isnan(matrix), fit, matrix)
    ours = make("softimpute").fit(train).transform(train).values
    np.testing.assert_allclose(ours, undo(filled), rtol=1e-3)


class OffByTwo(Imputer):
    """For labs that are always 10 and 40, and a third that is always 0."""

    _learn = _estimate = None

    def fit(self, inputs):
        assert np.isnan(inputs.values).sum() == 50 + 50  # a fifth of the known cells, and the gaps
        return self

    def transform(self, inputs):
        return replace(inputs, values=np.where(np.isnan(inputs.values), [12, 38, 2], inputs.values))


def test_nrmse_is_averaged_over_labs():
    values = np.tile([10.0, 40.0, 0.0], (50, 2, 1))
    values[:, 0, 0] = nan
    table = compare_imputers({"off": OffByTwo()}, as_inputs(values), shares=[0.2], seed=0)
    assert table.to_dict("records") == [
        {"imputer": "off", "hidden_share": 0.2, "nrmse": pytest.approx((2 / 10 + 2 / 40) / 2)}
    ]


def test_comparison_ranks_imputers_and_leaves_them_unfitted():
    imputers = {name: make(name) for name in ("median", "mice")}
    table = compare_imputers(imputers, labs(300, 0)[1], seed=0)
    nrmse = table.pivot(index="hidden_share", columns="imputer", values="nrmse")
    assert nrmse.index.tolist() == [0.2, 0.3]
    np.testing.assert_allclose(nrmse["median"], np.hypot(1, 0.3) / 10, rtol=0.1)
    assert (nrmse["mice"] < 0.6 * nrmse["median"]).all()
    assert not hasattr(imputers["mice"], "state_")
    with pytest.raises(UserError, match="lab results"):
        compare_imputers(imputers, as_inputs(np.zeros((5, 3, 0))), seed=0)
