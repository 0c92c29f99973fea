"""Simulated dispensing and yearly risk groups, for the study of chronic risk."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.random import Generator

from clinrisk_cli.simulation.conditions import MONTHS, NEVER, month_starts
from clinrisk_cli.simulation.dispensing.drugs import CODES, draw_fills
from clinrisk_cli.simulation.draws import birth_dates, chance, choose, day_between
from clinrisk_cli.simulation.writing import Files, dollars, ids, words, write_simulation

LIMIT = 500_000
_ABOUT = """Adults' dispensing (real ATC codes), diagnoses (real ICD-9 codes) and yearly risk
groups, 2011-2014. The groups have the form of CRG codes, but no CRG grouper made them."""

_MONTH_START = month_starts(2011)
_YEARS = MONTHS // 12

# ICD-9 codes, of which a patient keeps to one. The order is that of `Family.takers`.
_CONDITIONS = {
    "HF": ("4280", "42822", "42832"),
    "HT": ("4019", "4011", "40290"),
    "DM": ("25000", "25002", "25060"),
    "COPD": ("496", "49121", "4928"),
    "other": ("5853", "41401", "3310"),  # kidney disease, coronary disease, Alzheimer's
}
_COMPLAINTS = ("V700", "4659", "78900", "5990", "7242", "84500", "7862", "V0481")


class Group(NamedTuple):
    conditions: tuple[str, ...]
    patients: float  # in an average year
    women: float
    age: float
    age_sd: float
    comes_from: tuple[int, ...]


# The groups of levels 5-7, and their figures, are from section 2.1 of Hijosa-Guzmán et al. (2024).
# Levels 1 (healthy) and 3 (a minor condition) are made up.
_GROUPS = {
    1000: Group((), 8_000, 0.50, 42, 14, ()),
    3000: Group((), 3_000, 0.58, 48, 15, (1000,)),
    5179: Group(("HF",), 144.5, 0.66, 70.3, 14.3, (1000, 3000, 5192)),
    5192: Group(("HT",), 13_307.7, 0.55, 58.6, 12.4, (1000, 3000)),
    5424: Group(("DM",), 2_782.2, 0.401, 54.4, 15.4, (1000, 3000)),
    6190: Group(("HF", "COPD"), 128.5, 0.421, 74.1, 13.1, (5179,)),
    6191: Group(("HF", "DM"), 153.7, 0.629, 73.4, 12.3, (5179, 5424, 6313)),
    6313: Group(("HT", "DM"), 4_061.7, 0.498, 64.5, 11.6, (5192, 5424)),
    7060: Group(("HF", "DM", "COPD"), 204.5, 0.553, 76.6, 10.8, (6190, 6191)),
    7080: Group(("HF", "DM", "other"), 112.5, 0.606, 76.3, 12.4, (6191, 7140)),
    7081: Group(("HF", "COPD", "other"), 231.7, 0.531, 80.7, 11.4, (5179, 6190)),
    7140: Group(("HT", "DM", "other"), 3_606, 0.567, 68.5, 11.3, (6313,)),
}
_NEWCOMERS = 0.08  # the share of a group that came from a milder one in the last year
_UNSEEN = 0.012  # the share of years without records, which a grouper takes for healthy


def write_dispensing(folder: Path, *, size: int, seed: int) -> None:
    """Write four years of `size` adults, with the ten risk groups in their published shares."""
    write_simulation(folder, _draw_chunk, size=size, seed=seed, limit=LIMIT, about=_ABOUT, fixed={})


def _draw_chunk(rng: Generator, numbers: np.ndarray) -> Files:
    size, patient_id = len(numbers), ids("D", numbers)
    group = _draw_groups(rng, size)
    unseen = chance(rng, _UNSEEN, group.shape)
    seen = ~unseen.repeat(12, axis=1)

    has = np.array([[name in g.conditions for name in _CONDITIONS] for g in _GROUPS.values()])[
        group
    ]
    year = has.argmax(axis=1)
    onset = np.where(year > 0, 12 * year + rng.integers(12, size=year.shape), 0)
    onset[~has.any(axis=1)] = NEVER

    typical = group[np.arange(size), rng.integers(_YEARS, size=size)]
    women, age, age_sd = np.array([(g.women, g.age, g.age_sd) for g in _GROUPS.values()])[typical].T
    age = np.clip(rng.normal(age, age_sd) - _YEARS / 2, 18, 100)
    patients = {
        "patient_id": patient_id,
        "birth_date": birth_dates(age, _MONTH_START[0]),
        "sex": words(["M", "F"], chance(rng, women)),
    }
    coverage = {
        "patient_id": patient_id,
        "start_date": _MONTH_START[0].repeat(size),
        "end_date": _MONTH_START[-1].repeat(size) - np.timedelta64(1, "D"),
    }

    base = np.array(list(_GROUPS))[np.where(unseen, 0, group)]
    severity = np.where(base > 1000, 1 + rng.binomial(3, 0.25, (size, 1)), 0)
    labels = {
        "patient_id": patient_id.take(np.arange(size).repeat(_YEARS)),
        "index_time": np.tile(_MONTH_START[12::12], size),
        "label": (10 * base + severity).ravel(),
    }

    patient, month, drug = draw_fills(rng, onset, seen)
    pharmacy = {
        "patient_id": patient_id.take(patient),
        "fill_date": day_between(rng, _MONTH_START[month], _MONTH_START[month + 1]),
        "atc": words(CODES, drug),
        "paid": dollars(rng.lognormal(7, 0.7, len(drug))),
    }
    return {
        "patients": pa.table(patients),
        "coverage": pa.table(coverage),
        "labels": pa.table(labels),
        "pharmacy": pa.table(pharmacy).take(np.lexsort([month, patient])),
        "claims": _claims_table(rng, patient_id, onset, seen),
    }


def _draw_groups(rng: Generator, size: int) -> np.ndarray:
    """Patients x years. All moves are for the worse; the shares average out to the paper's."""
    patients = np.array([group.patients for group in _GROUPS.values()])
    sources = np.array([[code in g.comes_from for g in _GROUPS.values()] for code in _GROUPS])
    moves = sources * _NEWCOMERS * patients / np.maximum(patients @ sources, 1)
    moves += np.diag(1 - moves.sum(axis=1))
    average = np.mean([np.linalg.matrix_power(moves, year) for year in range(_YEARS)], axis=0)
    years = [choose(rng, np.linalg.solve(average.T, patients), size)]
    for _ in range(1, _YEARS):
        years.append(choose(rng, moves[years[-1]], size))
    return np.column_stack(years)


def _claims_table(
    rng: Generator, patient_id: pa.Array, onset: np.ndarray, seen: np.ndarray
) -> pa.Table:
    """A visit at most onsets, a check of each condition now and then, and passing complaints."""
    since = np.arange(MONTHS) - onset[:, :, None]
    due = np.select([since == 0, since > 0], [0.85, 0.15]) * seen[:, None]
    patient, condition, month = np.nonzero(chance(rng, due))
    chronic = np.array(list(_CONDITIONS.values()))
    own = choose(rng, (0.6, 0.25, 0.15), onset.size).reshape(onset.shape)
    code = condition * chronic.shape[1] + own[patient, condition]

    ailing, ailing_month = np.nonzero(seen & chance(rng, 0.1, seen.shape))
    complaint = chronic.size + rng.integers(len(_COMPLAINTS), size=len(ailing))
    patient, month = np.concatenate([patient, ailing]), np.concatenate([month, ailing_month])
    claims = {
        "patient_id": patient_id.take(patient),
        "service_date": day_between(rng, _MONTH_START[month], _MONTH_START[month + 1]),
        "setting": words(["office"], 0 * patient),
        "dx1": words([*chronic.ravel().tolist(), *_COMPLAINTS], np.concatenate([code, complaint])),
        "paid": dollars(rng.lognormal(8.7, 0.5, len(patient))),
    }
    return pa.table(claims).take(np.lexsort([month, patient]))
