"""Simulated visits to clinics and hospitals, for the study of which level patients choose."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.random import Generator
from scipy.special import softmax

from clinrisk_cli.simulation.conditions import (
    COMPLAINT,
    DANGER,
    MONTHS,
    draw_onsets,
    draw_reasons,
    month_starts,
)
from clinrisk_cli.simulation.diagnoses import diagnosis_codes, draw_diagnoses
from clinrisk_cli.simulation.draws import birth_dates, chance, choose, day_between, expand
from clinrisk_cli.simulation.writing import Files, dollars, ids, words, write_simulation

LIMIT = 600_000
_ABOUT = """Patients, providers and their visits, 2008-2011. Diagnosis codes are real ICD-9 codes.
A few visits have an unknown provider or no main diagnosis."""

# From Chen et al. (2020).
_LEVELS = ["clinic", "district hospital", "regional hospital", "medical center"]
_LEVEL_SHARES = np.array([0.7242, 0.0835, 0.1073, 0.0851])
_VISITS = 8_805_562 / 566_767  # a patient

_MONTH_START = month_starts(2008)
_REGIONS = [f"Region {letter}" for letter in "ABCDEFGHIJKLMNOPQRST"]
_DENSITY = np.geomspace(38, 8, len(_REGIONS)).round(1)  # physicians for 10,000 people
_IN_A_REGION = np.array([120, 8, 3, 1])  # providers of each level
_PRICES = np.array([1_500, 3_500, 5_500, 7_500])  # cents

# What each circumstance adds to the log odds of each level.
_CITY = np.array([0, -0.6, 0.2, 1.0])
_LOW_INCOME = np.array([0, 0.5, 0.1, -0.3])
_CHRONIC = np.array([0, 0.7, 0.9, 0.9])
_EMERGENCY = np.array([-4.0, 0, 0.4, 0.2])
_SEVERE = np.array([0, 0.8, 1.6, 2.2])
_SURGERY = np.array([0, 0.9, 1.2, 1.3])
_TASTE = 1.5  # the sd of a patient's own lasting liking for each level

_LOYALTY = 0.75  # the mean chance of going to one's usual provider of the chosen level
_FLAWED = 0.003  # the share of visits with each flaw


def write_visits(folder: Path, *, size: int, seed: int) -> None:
    """Write four years of visits by `size` patients, with the level shares of Chen et al."""
    region, place = np.divmod(np.arange(len(_REGIONS) * _IN_A_REGION.sum()), _IN_A_REGION.sum())
    providers = {
        "provider_id": ids("H", np.arange(len(region)), width=4),
        "level": words(_LEVELS, expand(_IN_A_REGION)[0][place]),
        "region": words(_REGIONS, region),
        "physician_density": _DENSITY[region],
    }
    fixed = {"providers": pa.table(providers)}
    write_simulation(
        folder, _draw_chunk, size=size, seed=seed, limit=LIMIT, about=_ABOUT, fixed=fixed
    )


def _draw_chunk(rng: Generator, numbers: np.ndarray) -> Files:
    size = len(numbers)
    age, female = 90 * rng.beta(1.5, 2.1, size), chance(rng, 0.51, size)
    low_income, region = chance(rng, 0.03, size), choose(rng, _DENSITY, size)
    onset = draw_onsets(rng, age, rng.standard_normal(size))
    patient_id = ids("V", numbers)

    need = rng.gamma(1.5, size=size) * (1 + 0.6 * (onset < MONTHS).sum(axis=1))
    patient, _ = expand(1 + rng.poisson((_VISITS - 1) * need / need.mean()))
    month = rng.integers(MONTHS, size=len(patient))
    reason = draw_reasons(rng, onset[patient], month)
    emergency = chance(rng, 0.025 * DANGER[reason])
    severe = chance(rng, np.where(emergency, 0.6, 0.015 * DANGER[reason] ** 2))
    surgery = chance(rng, np.where(emergency, 0.08, 0.015))

    lasting = _TASTE * rng.standard_normal((size, len(_LEVELS)))
    lasting += np.outer(np.log(_DENSITY[region]), _CITY) + np.outer(low_income, _LOW_INCOME)
    passing = np.column_stack([reason != COMPLAINT, emergency, severe, surgery])
    level = _draw_levels(
        rng, lasting[patient] + passing @ [_CHRONIC, _EMERGENCY, _SEVERE, _SURGERY]
    )

    provider = _draw_providers(rng, region, patient, level)
    provider[chance(rng, _FLAWED, len(patient))] = 9_998  # not in the providers table
    diagnosis = draw_diagnoses(rng, reason, female[patient], age[patient] + month / 12)
    diagnosis[chance(rng, _FLAWED, len(patient))] = -1
    day = _draw_days(rng, month, emergency)
    patients = {
        "patient_id": patient_id,
        "birth_date": birth_dates(age, _MONTH_START[0]),
        "sex": words(["M", "F"], female),
        "low_income": low_income.astype(np.int8),
        "region": words(_REGIONS, region),
    }
    visits = {
        "patient_id": patient_id.take(patient),
        "service_date": day,
        "provider_id": ids("H", provider, width=4),
        "setting": words(["outpatient", "emergency"], emergency),
        "dx1": words(diagnosis_codes(), diagnosis),
        "surgery": surgery.astype(np.int8),
        "severe": severe.astype(np.int8),
        "paid": dollars(_PRICES[level] * rng.lognormal(emergency + 2.0 * surgery, 0.6)),
    }
    return {
        "patients": pa.table(patients),
        "claims": pa.table(visits).take(np.lexsort([day, patient])),
    }


def _draw_levels(rng: Generator, log_odds: np.ndarray) -> np.ndarray:
    """Shift the odds of each level until its expected share is the paper's, then choose."""
    chances = softmax(log_odds, axis=1)
    for _ in range(20):
        chances *= _LEVEL_SHARES / chances.mean(axis=0)
        chances /= chances.sum(axis=1, keepdims=True)
    return choose(rng, chances, len(chances))


def _draw_providers(
    rng: Generator, home: np.ndarray, patient: np.ndarray, level: np.ndarray
) -> np.ndarray:
    """The patient's usual provider of that level, or else another: mostly in the home region."""

    def any_provider(region: np.ndarray, level: np.ndarray) -> np.ndarray:
        elsewhere = rng.integers(len(_REGIONS), size=len(region))
        region = np.where(chance(rng, 0.15, len(region)), elsewhere, region)
        place = (rng.random(len(level)) ** 2 * _IN_A_REGION[level]).astype(int)  # some are popular
        return region * _IN_A_REGION.sum() + np.cumsum([0, *_IN_A_REGION])[level] + place

    usual = np.array([any_provider(home, np.full_like(home, i)) for i in range(len(_LEVELS))])
    loyalty = rng.beta(6 * _LOYALTY, 6 * (1 - _LOYALTY), len(home))
    other = any_provider(home[patient], level)
    return np.where(chance(rng, loyalty[patient]), usual[level, patient], other)


def _draw_days(rng: Generator, month: np.ndarray, emergency: np.ndarray) -> np.ndarray:
    """A planned visit that falls on a weekend gets a second draw."""
    day, second = (day_between(rng, _MONTH_START[month], _MONTH_START[month + 1]) for _ in range(2))
    return np.where(emergency | np.is_busday(day), day, second)
