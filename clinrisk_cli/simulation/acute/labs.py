"""Three days of gappy lab results after an operation."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import Generator

from clinrisk_cli.simulation.draws import chance, choose
from clinrisk_cli.simulation.writing import words

WINDOW_DAYS = 3
_RECORDED_DAYS = (3_665, 1_951, 929)  # the paper's patients with records on 1, 2 and 3 days


class Lab(NamedTuple):
    code: str
    unit: str
    low: float  # the unit and range are those of the paper's Table 1
    high: float
    median: float
    spread: float  # the sd of its logarithm
    ordered: float  # the chance on a day with any results
    strain: tuple[float, float, float]  # how it moves with the liver, the kidneys and sepsis


LABS = (
    Lab("albumin", "g/dL", 0.19, 5.5, 2.9, 0.2, 0.45, (-0.55, -0.1, -0.4)),
    Lab("amylase", "U/L", 5, 11_873, 75, 1.0, 0.25, (0.0, 0.3, 0.3)),
    Lab("bnp", "pg/mL", 21.49, 4_942, 320, 1.2, 0.08, (0.1, 0.55, 0.3)),
    Lab("bun", "mmol/L", 1, 281, 20, 0.7, 0.7, (0.15, 0.8, 0.2)),
    Lab("band", "%", 0.3, 76, 6, 1.0, 0.4, (0.0, 0.0, 0.7)),
    Lab("calcium", "mg/dL", 0.8, 14.49, 7.9, 0.09, 0.4, (-0.2, -0.2, -0.4)),
    Lab("creatinine", "mg/dL", 0.07, 34.2, 1.1, 0.65, 0.85, (0.1, 0.85, 0.15)),
    Lab("crp", "mg/L", 0.2, 679.2, 110, 0.8, 0.6, (-0.15, 0.0, 0.7)),
    Lab("hematocrit", "%", 1, 63.2, 33, 0.18, 0.9, (-0.35, -0.35, -0.15)),
    Lab("inr", "ratio", 0.79, 12, 1.3, 0.2, 0.5, (0.7, 0.0, 0.3)),
    Lab("potassium", "mEq/L", 1.6, 18.86, 3.9, 0.14, 0.85, (0.0, 0.5, 0.1)),
    Lab("lactate", "mmol/L", 5.49, 240.6, 24, 0.7, 0.2, (0.3, 0.15, 0.65)),
    Lab("wbc", "10^9/L", 0.2, 141.5, 11, 0.5, 0.9, (-0.15, 0.0, 0.55)),
    Lab("platelets", "10^9/L", 0.7, 1_373, 185, 0.55, 0.85, (-0.55, -0.05, -0.35)),
    Lab("prealbumin", "mg/dL", 2, 44.59, 11, 0.5, 0.06, (-0.5, 0.1, -0.45)),
    Lab("procalcitonin", "ug/L", 4.56, 45.49, 14, 0.6, 0.06, (0.0, 0.25, 0.75)),
    Lab("bilirubin", "mg/dL", 0.1, 56.54, 1.0, 0.9, 0.55, (0.8, 0.05, 0.2)),
    Lab("sodium", "mEq/L", 10, 190, 138, 0.035, 0.85, (-0.4, -0.2, 0.0)),
)


def labs_table(
    rng: Generator, patient_id: pa.Array, operated: np.ndarray, strain: np.ndarray
) -> pa.Table:
    """`strain` is patients x days x (liver, kidneys, sepsis), each about standard normal."""
    size = len(operated)
    day_count = 1 + choose(rng, _RECORDED_DAYS, size)
    earliness = np.arange(WINDOW_DAYS) + rng.normal(0, 1.2, (size, WINDOW_DAYS))
    recorded = earliness.argsort(axis=1).argsort(axis=1) < day_count[:, None]
    # The sicker get more tests, so that a missing result says something too.
    keenness = np.exp(-0.15 * strain.sum(axis=2, keepdims=True))
    ordered = chance(rng, np.array([lab.ordered for lab in LABS]) ** keenness)
    patient, day, test = np.nonzero(ordered & recorded[:, :, None])

    loading = np.array([lab.strain for lab in LABS])
    own = 0.7 * rng.standard_normal((size, len(LABS)))[patient, test]
    own += 0.7 * rng.standard_normal(len(test))
    score = (strain[patient, day] * loading[test]).sum(axis=1)
    score += np.sqrt(1 - (loading**2).sum(axis=1))[test] * own
    low, high, median, spread = np.array([(x.low, x.high, x.median, x.spread) for x in LABS])[
        test
    ].T
    value = (median * np.exp(spread * score)).round(2)

    # A result outside the range is reported as its bound.
    bound = words(["", "<", ">"], (value < low) + 2 * (value > high))
    number = pa.array(np.clip(value, low, high)).cast(pa.string())
    minute = day * 1_440 + rng.integers(6 * 60, 22 * 60, (size, WINDOW_DAYS))[patient, day]
    return pa.table(
        {
            "patient_id": patient_id.take(patient),
            "time": operated[patient] + (60 * minute).astype("timedelta64[s]"),
            "code": words([lab.code for lab in LABS], test),
            "value": pc.binary_join_element_wise(bound, number, ""),
            "unit": words([lab.unit for lab in LABS], test),
        }
    )
