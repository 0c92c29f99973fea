import numpy as np
from scipy import sparse

from clinrisk_cli.features.inputs import Columns, Feature, Inputs
from clinrisk_cli.features.selection import by_frequency, by_profile


def named(names, absent=None):
    return tuple(Feature(name, name, absent) for name in names)


def inputs_of(counts, static=None):
    """`counts` is examples x steps x the codes a, b, c, d."""
    rows, steps, _ = counts.shape
    static = np.zeros((rows, 0)) if static is None else np.array(static)
    columns = Columns(
        named("xyz"[: static.shape[1]]), (), named("abcd"), tuple(map(str, range(steps)))
    )
    flat = sparse.csr_array(counts.reshape(rows, -1).astype(np.float32))
    return Inputs(static, np.zeros((rows, steps, 0)), flat, np.ones((rows, steps), bool), columns)


def test_selection_by_profile_by_hand():
    counts, y = np.zeros((60, 24, 4)), np.repeat([0, 1, 2], 20)
    counts[:10, -1, 0] = counts[20:31, -1, 0] = counts[40:50, -1, 0] = 1  # a: 50, 55 and 50%
    counts[40:42, -5, 1] = 1  # b: 10% of the third class
    counts[40:, 12:14, 2] = 1  # c: only carried into the year by the window
    counts[20:, -1, 3] = 1  # d: all but the reference, which so has the fewest drugs
    chosen = by_profile(
        inputs_of(counts),
        y,
        ("HT", "DM", "HT+DM"),
        references=["DM", "HT"],
        points=5,
        year=12,
        window=3,
    )
    assert [feature.name for feature in chosen.counts] == ["b", "d"]


def test_rare_codes_and_constant_fields_are_dropped():
    counts = np.zeros((3, 2, 4))
    counts[0, :, 0] = counts[1:, 0, 1] = 1
    static = [[1, 1, 1], [1, 2, np.nan], [1, 2, 1]]
    chosen = by_frequency(inputs_of(counts, static), np.zeros(3), (), min_examples=2)
    assert (chosen.static, chosen.counts) == (named("yz"), named("b"))


def test_inputs_align_by_name():
    inputs = inputs_of(np.arange(8).reshape(1, 2, 4), [[7, 8]])
    wanted = Columns(named("yq") + named("r", 0), named("v"), named("dea"), inputs.columns.steps)
    expected = [8, np.nan, 0, np.nan, np.nan, 3, 0, 0, 7, 0, 4]
    np.testing.assert_array_equal(inputs.select(wanted).flat().toarray()[0], expected)
