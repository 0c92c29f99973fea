"""What `auto` adds to the contract: its choice of loss, its blend and its totals."""

from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
from models.planted import make_inputs, make_model, make_rows
from scipy import optimize, sparse
from sklearn.base import clone

from clinrisk_cli.models import blend
from clinrisk_cli.models.base import Contributions, Rows
from clinrisk_cli.models.members import held_folds
from clinrisk_cli.models.ratios import choose_pairs, with_ratios, without_ratios
from clinrisk_cli.models.totals import with_totals, without_totals


def auto(classes=0, **settings):
    return make_model("auto", classes, **{"trees": 60, "learning_rate": 0.1} | settings)


def costs(rows, seed):
    """Dollars with many zeros and a long tail, and each row's true mean."""
    plain, rng = make_rows(rows, seed=seed), np.random.default_rng(seed)
    code = plain.inputs.counts[:, [12]].toarray()[:, 0]
    mean = 200 * np.exp((plain.inputs.static[:, 0] - 50) / 15 + 0.8 * (code > 0))
    return plain._replace(y=mean * rng.gamma(1, 2, rows) * (rng.random(rows) < 0.5)), mean


@pytest.fixture(scope="module")
def cost_model():
    return auto().fit(costs(4000, 0)[0], costs(500, 1)[0])


def test_costs_are_predicted_as_means_in_dollars(cost_model):
    test, mean = costs(3000, 2)
    predicted = cost_model.predict(test.inputs)
    assert cost_model.summary()["heavy_tail"]
    assert predicted.min() > 0
    rival = make_model("gbm", learning_rates=[0.1], depths=[4]).fit(
        costs(4000, 0)[0], costs(500, 1)[0]
    )
    assert np.std(predicted - mean) < np.std(rival.predict(test.inputs) - mean)
    for third in np.array_split(np.argsort(predicted), 3):
        assert predicted[third].mean() == pytest.approx(mean[third].mean(), rel=0.15)


def test_contributions_to_costs_are_dollars_and_survive_saving(cost_model):
    inputs = make_inputs(50, seed=2)
    state = safetensors.numpy.load(safetensors.numpy.save(cost_model.state()))
    [(base, values)] = clone(cost_model).restore(state).explain(inputs)
    np.testing.assert_allclose(base + values.sum(axis=1), cost_model.predict(inputs), rtol=1e-9)
    assert np.abs(values.toarray()).mean(axis=0).argmax() == 0  # age
    assert len(cost_model.explain(inputs[:0])[0].base) == 0


def test_the_unit_of_cost_changes_nothing():
    train, validation = costs(400, 0)[0], costs(100, 1)[0]
    small, large = (
        auto().fit(*(r._replace(y=unit * r.y) for r in (train, validation))).predict(train.inputs)
        for unit in (1, 1024)
    )
    np.testing.assert_allclose(large, 1024 * small, rtol=1e-9)


@pytest.mark.parametrize("part", [0, 1])
def test_one_negative_label_rules_out_the_losses_for_costs(part):
    both = [costs(200, seed)[0] for seed in (0, 1)]
    both[part].y[0] = -5
    model = auto(trees=5).fit(*both)
    assert not model.summary()["heavy_tail"]
    assert np.isfinite(model.predict(both[1].inputs)).all()


def test_a_single_patient_with_any_cost():
    rows = make_rows(40)._replace(y=np.append(900.0, np.zeros(39)))
    predicted = (
        auto().fit(rows, make_rows(10, seed=1)._replace(y=np.zeros(10))).predict(rows.inputs)
    )
    assert ((predicted > 0) & (predicted < 900)).all()


def test_the_blend_follows_the_shape_of_the_signal():
    def weights(signal):
        parts = []
        for seed in (0, 1):
            rows = make_rows(1500, seed=seed, static=6, counts=0, values=0, steps=0)
            x = np.nan_to_num(rows.inputs.static - 50) / 10
            parts.append(rows._replace(y=signal(x) + np.random.default_rng(seed).normal(size=1500)))
        members = auto().fit(*parts).summary()["members"]
        return {name: sum(member["weights"]) for name, member in members.items()}

    straight, bent = (
        weights(lambda x: x.sum(axis=1) / 4),
        weights(lambda x: 2.0 * (abs(x[:, 0]) > 1)),
    )
    assert straight["ridge"] > 0.5
    assert bent["trees"] + bent["extra_trees"] > 0.8


def test_noise_is_not_mistaken_for_signal():
    rng = np.random.default_rng(0)
    # Each patient has four copies of one row, which folds over rows would reward for memorising.
    twins = np.arange(1200) // 4
    train = Rows(make_inputs(300)[twins], rng.integers(0, 2, 300)[twins], np.ones(1200), twins)
    validation = make_rows(40, 2, seed=1)._replace(y=rng.integers(0, 2, 40))
    chances = auto(2).fit(train, validation).predict_proba(make_inputs(200, seed=2))[:, 1]
    assert np.abs(chances - 0.5).mean() < 0.05


def test_folds_are_held_out_only_until_there_are_enough_rows():
    rows = make_rows(400)
    assert [len(held_folds(rows, 4, wanted, 0)) for wanted in (0, 100, 101, 9999)] == [0, 1, 2, 4]


def test_stacking_agrees_with_non_negative_least_squares():
    rng = np.random.default_rng(0)
    terms = rng.normal(size=(3, 20_000))
    y = 1 + np.array([0.7, 0.2, -0.5]) @ terms + rng.normal(size=20_000)
    found = blend.stack(
        terms[..., None], y[:, None], np.ones(len(y)), blend.squared_loss, np.zeros(4), None
    )
    expected, _ = optimize.nnls(np.column_stack([*terms, np.ones(len(y))]), y)
    np.testing.assert_allclose(np.concatenate(found), expected, atol=1e-3)
    assert found[0][2] == 0


def test_contributions_to_a_log_are_stretched_by_hand():
    own = Contributions(np.log([100, 100]), sparse.csr_array(np.log([[2, 4], [2, 0.5]])))
    base, values = blend.LOG.share_out(own, np.ones(1))
    np.testing.assert_allclose(base, 100)
    # 100 becomes 800, a third by the first input. In the second row the two cancel.
    expected = [[700 / 3, 1400 / 3], [100 * np.log(2), -100 * np.log(2)]]
    np.testing.assert_allclose(values.toarray(), expected, rtol=1e-5)


def test_a_total_is_shared_among_its_steps_by_hand():
    inputs = make_inputs(1, static=1, values=1, counts=2, steps=2)
    inputs = replace(inputs, counts=sparse.csr_array(np.float32([[1, 0, 3, 0]])))
    assert with_totals(inputs).counts.toarray().tolist() == [[4, 0, 1, 0, 3, 0]]
    wide = sparse.csr_array([[1.0, 0, 2, 3, 40, -7, 0.5, 0, 0, 0]])
    assert without_totals(wide, inputs).toarray().tolist() == [[1, 2, 3, 10.5, 0, 30, -7]]


def test_a_ratio_is_formed_and_shared_by_hand():
    # Of two steps, the later counts 16 times as much. The third value can be negative.
    values = np.float32([[[20, 1, -1], [3, np.nan, 1]], [[5, np.nan, 1], [np.nan, np.nan, 1]]])
    inputs = replace(make_inputs(2, static=1, values=3, counts=0, steps=2), values=values)
    pairs = choose_pairs(inputs)
    assert pairs.tolist() == [[0, 1]]
    np.testing.assert_allclose(with_ratios(inputs, pairs).static[:, 1], [4 / 5, np.nan])
    wide = sparse.csr_array([[1.0, 34, 0, 0, 0, 0, 0, 5]] * 2)
    expected = [[1, 1, 17, 0, 16, 0, 5], [1, 17, 0, 0, 0, 17, 5]]
    np.testing.assert_allclose(without_ratios(wide, inputs, pairs).toarray(), expected)
