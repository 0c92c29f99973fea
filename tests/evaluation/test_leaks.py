import numpy as np
from scipy import sparse

from clinrisk_cli.evaluation.leaks import find_leaks
from clinrisk_cli.features.inputs import Columns, Feature, Inputs

ROWS = 5000


def leaks(y, classes, code, **static):
    features = tuple(Feature(name, name) for name in static)
    inputs = Inputs(
        np.column_stack(list(static.values())).astype(np.float32),
        np.zeros((ROWS, 1, 0), np.float32),
        sparse.csr_array(code[:, None].astype(np.float32)),
        np.ones((ROWS, 1), bool),
        Columns(features, (), (Feature("code", "code"),), ("now",)),
    )
    return {leak.input: leak.where for leak in find_leaks(inputs, y, classes)}


def test_leaks_into_a_class_are_named_and_strong_inputs_are_not():
    rng = np.random.default_rng(0)
    y = (rng.random(ROWS) < 0.15).astype(int)
    noise = rng.normal(size=ROWS)
    found = leaks(
        y,
        ("0", "1"),
        code=y & (rng.random(ROWS) < 0.2),
        noise=noise,
        strong=1.2 * y + noise,
        copy=10 * y + noise,
        blank=np.where(y, np.nan, noise),
        sometimes=np.where(y & (noise > 0.5), np.nan, 1),
    )
    assert found == {
        "copy": "overall",
        "blank": "overall",
        "sometimes": "where it is missing",
        "code, now": "where it is present",
    }


def test_a_leak_into_a_number():
    rng = np.random.default_rng(1)
    y = rng.lognormal(5, 2, ROWS)
    past = y * rng.lognormal(0, 2, ROWS)
    assert leaks(y, (), rng.random(ROWS) < 0.1, past=past, total=y * 12) == {"total": "overall"}
