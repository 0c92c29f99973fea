"""Long-term conditions in a general population, over four years."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import expit, logit

from clinrisk_cli.simulation.draws import chance, choose

MONTHS = 48
NEVER = 1_000  # a month long after the last


class Condition(NamedTuple):
    codes: tuple[str, str]  # ICD-9, both in one CCS group
    share: float  # of 45-year-olds; for a complication, of those with the condition above it
    ageing: float  # rise in the log odds with ten years of age
    claims: float  # a month, at a typical need
    danger: float  # how much likelier a claim is to be an emergency or a stay
    procedure: str
    drug: str
    complication: bool = False


CONDITIONS = (
    Condition(("4019", "4011"), 0.18, 0.7, 0.12, 0.6, "Electrocardiogram", "ACE inhibitors"),
    Condition(("40290", "40390"), 0.08, 0.3, 0.3, 1.5, "Renal ultrasound", "Vasodilators", True),
    Condition(("25000", "25001"), 0.10, 0.6, 0.25, 0.8, "HbA1c test", "Biguanides"),
    Condition(("25060", "25040"), 0.22, 0.3, 0.6, 2.0, "Diabetic foot care", "Insulins", True),
    Condition(("2724", "2720"), 0.12, 0.6, 0.05, 0.2, "Lipid panel", "Statins"),
    Condition(("496", "49121"), 0.03, 0.8, 0.5, 2.2, "Oxygen therapy", "Inhaled antimuscarinics"),
    Condition(("49390", "49392"), 0.06, -0.15, 0.2, 1.5, "Spirometry", "Inhaled beta agonists"),
    Condition(("4280", "42822"), 0.015, 0.8, 0.8, 3.0, "Echocardiogram", "Loop diuretics"),
    Condition(("41401", "4139"), 0.025, 0.8, 0.3, 2.0, "Cardiac stress test", "Antiplatelets"),
    Condition(("5854", "5856"), 0.012, 0.6, 1.8, 1.8, "Dialysis", "Phosphate binders"),
    Condition(("311", "29630"), 0.11, 0.1, 0.3, 0.8, "Psychotherapy", "Antidepressants"),
    Condition(("29590", "29570"), 0.025, 0.1, 0.8, 1.5, "Case management", "Antipsychotics"),
    Condition(("30400", "30490"), 0.025, 0.1, 0.4, 2.0, "Drug screen", "Opioid substitutes"),
    Condition(("7242", "72252"), 0.08, 0.4, 0.25, 0.5, "Physical therapy", "Opioid analgesics"),
    Condition(("34590", "34510"), 0.02, 0.0, 0.35, 1.8, "Electroencephalogram", "Antiepileptics"),
    Condition(("1629", "1623"), 0.003, 0.8, 2.0, 3.0, "Chemotherapy", "Antineoplastics"),
    Condition(("042", "V08"), 0.006, 0.1, 0.5, 1.2, "Viral load test", "Antiretrovirals"),
)
COMPLAINT = len(CONDITIONS)  # the reason for care that no condition caused
DANGER = np.array([*(condition.danger for condition in CONDITIONS), 1.0])  # by reason


def month_starts(first_year: int) -> np.ndarray:
    """The first day of each month, and of the month after the last."""
    return (np.datetime64(f"{first_year}-01") + np.arange(MONTHS + 1)).astype("datetime64[D]")


def draw_onsets(rng: Generator, age: np.ndarray, frailty: np.ndarray) -> np.ndarray:
    """Patients x conditions: the first month with each, or NEVER."""
    onset = np.full((len(age), len(CONDITIONS)), NEVER)
    for column, condition in enumerate(CONDITIONS):
        odds = logit(condition.share) + condition.ageing * (age - 45) / 10 + 0.8 * frailty
        # Children are spared all but the conditions that do not grow with age.
        has = chance(rng, expit(odds - 3 * (age < 14) * (condition.ageing > 0)))
        onset[has, column] = np.maximum(rng.integers(-5 * MONTHS, MONTHS, has.sum()), 0)
        if condition.complication:
            onset[:, column] = np.maximum(onset[:, column], onset[:, column - 1])
    return onset


def draw_reasons(rng: Generator, onset: np.ndarray, month: np.ndarray) -> np.ndarray:
    """For each row of onsets, one of the conditions there by that month, or COMPLAINT."""
    weights = (onset <= month[:, None]) * [condition.claims for condition in CONDITIONS]
    return choose(rng, np.column_stack([weights, np.full(len(month), 0.25)]), len(month))
