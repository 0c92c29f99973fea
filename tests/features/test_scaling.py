from dataclasses import replace

import numpy as np
import pytest
from models.planted import make_inputs
from scipy import sparse

from clinrisk_cli.features.scaling import Scaler, last_known


def one_field(values):
    inputs = make_inputs(len(values), static=1, steps=0)
    return replace(inputs, static=np.float32(values)[:, None])


def scale(train, new, method):
    return Scaler.fit(one_field(train), method).transform(one_field(new)).static[:, 0]


def test_standard_scaling_clips_to_the_training_range():
    scaled = scale([1, 3, np.nan], [1, 2, 3, -50, np.inf, np.nan], "standard")
    np.testing.assert_allclose(scaled, [-1, 0, 1, -1, 1, np.nan])


def test_minmax_spans_one():
    np.testing.assert_allclose(scale([0, 0, 0, 8], [0, 4, 8], "minmax"), [-0.25, 0.25, 0.75])


def test_ranks_ignore_a_heavy_tail():
    values = np.exp(np.linspace(0, 20, 1001))
    evenly = np.linspace(-1, 1, 1001) * np.sqrt(3)
    np.testing.assert_allclose(scale(values, values, "rank"), evenly, atol=0.01)


def test_ranks_keep_a_rare_flag():
    off, on = scale([0] * 999 + [1], [0, 1], "rank")
    assert on - off == pytest.approx(np.sqrt(3))


@pytest.mark.parametrize("method", ["standard", "rank", "minmax"])
@pytest.mark.parametrize("train", [[5, 5], [np.nan, np.nan]])
def test_a_field_that_never_varied_is_zero(method, train):
    np.testing.assert_array_equal(scale(train, [1, 9, np.nan], method), [0, 0, np.nan])


def test_counts_are_logged_and_clipped_by_feature_over_all_steps():
    inputs = make_inputs(1, static=0, values=0, counts=2, steps=2)
    train, new = (
        replace(inputs, counts=sparse.csr_array(np.float32([row])))
        for row in ([3, 0, 0, 0], [1, 4, 99, 0])
    )
    matrix = Scaler.fit(train).matrix(new)
    np.testing.assert_allclose(matrix.toarray(), np.log1p([[1, 0, 3, 0]]), rtol=1e-6)
    assert new.counts.toarray().tolist() == [[1, 4, 99, 0]]


def test_values_have_one_scale_at_all_steps():
    inputs = make_inputs(200)
    values = Scaler.fit(inputs).transform(inputs).values
    np.testing.assert_allclose(np.nanmean(values, axis=(0, 1)), 0, atol=1e-5)
    np.testing.assert_allclose(np.nanstd(values, axis=(0, 1)), 1, atol=1e-5)


def test_last_known_never_looks_ahead():
    known = np.array([False, True, False, False, True]).reshape(1, 5, 1)
    assert last_known(known).ravel().tolist() == [0, 1, 1, 1, 4]
