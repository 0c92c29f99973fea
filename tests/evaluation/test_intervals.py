"""How often intervals hold the truth, in seeded simulations."""

import json

import numpy as np
import pandas as pd
import pytest
from judged import examples_of, scored, table_of, two
from scipy.special import expit

from clinrisk_cli.evaluation.prediction_interval import PredictionInterval

TRIALS = 150
VISITS = 3  # a patient's rows are much alike, so resampling rows would give intervals too narrow


def classes(rng, patients):
    signal, other, luck = (np.repeat(draw, VISITS) for draw in rng.normal(size=(3, patients)))
    signal = signal + rng.normal(0, 0.2, len(signal))
    y = (signal + luck > 1).astype(int)
    examples = examples_of(y, classes="01", patient=np.repeat(np.arange(patients), VISITS))
    own, rival = two(expit(1.5 * signal - 1)), two(expit(signal + other - 1))
    return examples, scored(own), scored(rival, "baseline")


def costs(rng, patients, tail=0.5):
    signal, other, luck = (np.repeat(draw, VISITS) for draw in rng.normal(size=(3, patients)))
    signal = signal + rng.normal(0, 0.2, len(signal))
    cost = 100 * np.exp(tail * (signal + luck) / np.sqrt(2))
    examples = examples_of(cost, cost=cost, patient=np.repeat(np.arange(patients), VISITS))
    own, rival = (100 * np.exp(tail * x / 2) for x in (1.4 * signal, signal + other))
    return examples, scored(own), scored(rival, "baseline")


def coverage(simulate, patients, trials=TRIALS, resamples=200):
    """By model and metric, the share of trials whose interval holds the population's value."""
    rng = np.random.default_rng(0)

    def measured(patients, resamples, seed):
        table = table_of(*simulate(rng, patients), resamples=resamples, seed=seed)
        return table[(table["group"] == "all") & (table["model"] != "baseline")].set_index(
            ["model", "metric"]
        )

    truth = measured(400_000, 0, 0)["value"]
    found = (measured(patients, resamples, trial) for trial in range(trials))
    return pd.concat([truth.between(t["ci_low"], t["ci_high"]) for t in found], axis=1).mean(axis=1)


@pytest.mark.parametrize("simulate", [classes, costs])
def test_intervals_cover_about_95_percent(simulate):
    covered = coverage(simulate, 2500)
    assert len(covered) > 15
    assert 0.93 < covered.mean() < 0.97
    assert covered.min() > 0.88, covered.idxmin()  # four standard errors


def members(rng, size):
    predicted = rng.lognormal(5, 1, size)
    return predicted, predicted * rng.lognormal(0, 1, size) * (rng.random(size) > 0.2)


def test_prediction_intervals_cover_cheap_and_dear_members_alike():
    rng = np.random.default_rng(0)
    interval = PredictionInterval.fit(*members(rng, 20_000), np.ones(20_000))
    predicted, y = members(rng, 100_000)
    low, high = interval(predicted)
    inside = pd.Series((low <= y) & (y <= high))
    assert inside.mean() == pytest.approx(0.9, abs=0.01)
    assert inside.groupby(pd.qcut(predicted, 10)).mean().between(0.87, 0.93).all()
    assert low.min() == 0 and (low <= high).all()
    assert PredictionInterval.from_json(json.loads(json.dumps(interval.to_json()))) == interval


def test_prediction_intervals_heed_weights_and_the_range_of_a_share():
    y = np.linspace(0, 1, 101)
    plain = PredictionInterval.fit(np.full(101, 0.5), y, np.ones(101))
    assert np.ravel(plain(np.array([0.5]))) == pytest.approx([0.04, 0.96])
    assert plain(np.array([0.9]))[1] == 1
    heavy = PredictionInterval.fit(np.full(101, 0.5), y, np.where(y < 0.5, 1000.0, 1))
    assert heavy(np.array([0.5]))[1] < 0.5


def test_too_few_rows_give_no_prediction_interval():
    assert PredictionInterval.fit(np.zeros(18), np.arange(18.0), np.ones(18)) is None
    assert PredictionInterval.fit(np.zeros(19), np.arange(19.0), np.ones(19)).above == (18,)
