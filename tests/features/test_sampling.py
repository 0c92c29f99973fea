from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hydra.utils import instantiate
from imblearn.combine import SMOTEENN
from imblearn.over_sampling import ADASYN, SMOTE
from omegaconf import OmegaConf
from scipy import sparse

from clinrisk_cli.errors import UserError
from clinrisk_cli.features import sampling
from clinrisk_cli.features.inputs import Columns, Feature, Inputs

CONF = Path(__file__).parents[2] / "conf" / "sampler"
NAMES = ["undersample", "oversample", "smote", "smoteenn"]


def make(name, **settings):
    return instantiate(OmegaConf.load(CONF / f"{name}.yaml"), **settings)


def rows(sizes=(200, 30, 12)):
    """Age, a flag and a one-hot pair; two gappy labs; four codes; some steps unobserved."""
    rng, y = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    size = len(y)
    flag, kind = rng.integers(2, size=(2, size))
    observed = rng.random((size, 3)) < 0.8
    values = (rng.normal(size=(size, 3, 2)) + y[:, None, None]) * [1, 1000]
    values[(rng.random(values.shape) < 0.3) | ~observed[:, :, None]] = np.nan
    counts = rng.poisson(0.1, (size, 3, 4)) * [1, 1, 5, 9] * observed[:, :, None]
    names = [Feature(str(i), str(i)) for i in range(4)]
    inputs = Inputs(
        static=np.column_stack([rng.normal(50, 9, size), flag, kind, 1 - kind]).astype(np.float32),
        values=values.astype(np.float32),
        counts=sparse.csr_array(counts.reshape(size, -1), dtype=np.float32),
        observed=observed,
        columns=Columns(tuple(names), tuple(names[:2]), tuple(names), ("3", "2", "1")),
    )
    return inputs, y


def run(sampler, inputs, y, seed=0):
    """Each row is its own patient, so the patients that come back name the source rows."""
    patient = np.arange(len(y))
    sampled, new_y, weight, source = sampling.resample(
        sampler, inputs, y, patient / 7, patient, seed
    )
    np.testing.assert_array_equal(new_y, y[source])
    np.testing.assert_array_equal(weight, source / 7)
    assert len(sampled) == len(source)
    return sampled, source


def flat(inputs):
    return inputs.flat().toarray()


def test_every_option_is_tested():
    assert {path.stem for path in CONF.glob("*.yaml")} == {"none", *NAMES}


@pytest.mark.parametrize(("name", "each"), [("undersample", 12), ("oversample", 200)])
def test_random_samplers_pick_whole_rows(name, each):
    inputs, y = rows()
    sampled, source = run(make(name), inputs, y)
    assert np.bincount(y[source]).tolist() == [each] * 3
    np.testing.assert_array_equal(flat(sampled), flat(inputs)[source])


@pytest.mark.parametrize("name", NAMES)
def test_the_seed_decides(name):
    first, again, other = (flat(run(make(name), *rows(), seed)[0]) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other, equal_nan=True)


@pytest.mark.parametrize("name", ["smote", "smoteenn"])
def test_synthetic_rows_keep_the_form_of_real_ones(name):
    inputs, y = rows()
    sampled, source = run(make(name), inputs, y)
    assert len(np.unique(sampled.static[:, 0])) > 2 * len(y) * 0.9
    np.testing.assert_array_equal(sampled.static[:, 1:], inputs.static[source, 1:])
    np.testing.assert_array_equal(sampled.observed, inputs.observed[source])
    np.testing.assert_array_equal(np.isnan(sampled.values), np.isnan(inputs.values[source]))
    assert isinstance(sampled.counts, sparse.csr_array)
    assert sampled.static.dtype == sampled.values.dtype == sampled.counts.dtype == np.float32
    counts = sampled.counts.toarray().reshape(-1, 3, 4)
    assert (sampled.counts.data > 0).all() and (counts % 1 == 0).all()
    assert (counts[:, :, 3] % 9 != 0).any()  # some lie between their parents'
    assert not counts[~sampled.observed].any()


def test_smote_keeps_the_real_rows_and_never_mixes_in_an_unknown():
    inputs, y = rows()
    inputs.values[y == 2] += 1e5  # far from any mean that could stand in for an unknown
    sampled, source = run(make("smote"), inputs, y)
    np.testing.assert_array_equal(flat(sampled)[: len(y)], flat(inputs))
    assert np.nanmin(sampled.values[y[source] == 2]) >= np.nanmin(inputs.values[y == 2])


@pytest.mark.parametrize(("name", "library"), [("smote", SMOTE), ("smoteenn", SMOTEENN)])
def test_complete_rows_match_the_library_on_standard_scores(name, library):
    inputs, y = rows()
    rng = np.random.default_rng(1)
    plain = replace(
        inputs,
        static=inputs.static[:, :1],
        values=(rng.normal(size=inputs.values.shape) * [1, 1000]).astype(np.float32),
        counts=inputs.counts[:, :0],
        observed=np.ones_like(inputs.observed),
    )
    mean, sd = plain.dense().mean(axis=0), plain.dense().std(axis=0)
    expected, _ = library(random_state=3).fit_resample((plain.dense() - mean) / sd, y)
    ours = (run(make(name), plain, y, seed=3)[0].dense() - mean) / sd
    np.testing.assert_allclose(np.sort(ours, axis=0), np.sort(expected, axis=0), atol=1e-4)


def test_the_patient_is_that_of_the_nearer_parent():
    inputs, y = rows((40, 2))
    inputs.static[40:, 0] = [20.5, 80.5]
    sampled, source = run(make("smote", k_neighbors=1), inputs, y)
    rare = y[source] == 1
    np.testing.assert_array_equal(source[rare], 40 + (sampled.static[rare, 0] > 50.5))


def test_sparse_distances_give_the_same_rows(monkeypatch):
    dense, _ = run(make("smoteenn"), *rows())
    monkeypatch.setattr(sampling, "_DENSE_CELLS", 0)
    np.testing.assert_array_equal(flat(run(make("smoteenn"), *rows())[0]), flat(dense))


@pytest.mark.parametrize(
    ("sampler", "sizes", "message"),
    [
        (make("smote"), (50, 5), "needs 6 training cases of each class, and one has 5"),
        (make("smoteenn"), (50, 20, 1), "sampler=oversample"),
        (make("smoteenn"), (50_001, 10), "100,002 rows.*sampler=undersample"),
        (make("oversample"), (50,), "two or more classes"),
        (make("undersample", sampling_strategy=0.5), (50, 9, 9), "sampling_strategy"),
        (ADASYN(), (50, 20), "ADASYN is not supported"),
    ],
)
def test_what_cannot_be_sampled_gets_a_message(sampler, sizes, message):
    with pytest.raises(UserError, match=message):
        run(sampler, *rows(sizes))


def test_a_numeric_target_is_refused():
    inputs, y = rows()
    with pytest.raises(UserError, match="sampler=none"):
        run(make("undersample"), inputs, y + 0.5)


def test_cleaning_away_a_class_is_refused():
    inputs, y = rows((30, 10))
    with pytest.raises(UserError, match="every row of a class"):
        run(make("smoteenn"), inputs[np.zeros(len(y), int)], y)
