"""Simulated stays for peritonitis surgery, for the study of rare complications."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.random import Generator
from scipy.special import expit, logit

from clinrisk_cli.simulation.acute.labs import WINDOW_DAYS, labs_table
from clinrisk_cli.simulation.draws import birth_dates, chance, choose, days, expand
from clinrisk_cli.simulation.writing import Files, dollars, ids, words, write_simulation

LIMIT = 1_000_000
_ABOUT = """Patients who had surgery for peritonitis, 2003-2015: their stays, three days of labs,
and whether hepatic encephalopathy (AHE) or hepatorenal syndrome (HRS) came later."""

_LABELS = ["none", "AHE", "HRS"]
_CASE_SHARES = (41 / 6_545, 174 / 6_545)
_CASE_CODES = ["5722", "5724"]
_RISK = np.array([(1.1, 0.1, 0.4), (0.5, 0.6, 0.3)])  # log odds, by liver, kidneys and sepsis
_DEATHS = np.array([0.06, 0.22, 0.22])  # by label
_STAY_DAYS = np.array([17, 25, 25])

# Name: ICD-9 diagnosis, ICD-9 procedure, share, and what it adds to sepsis.
_OPERATIONS = {
    "cholecystitis or cholangitis": ("5750", "5122", 0.17, -0.2),
    "appendicitis": ("5400", "4709", 0.27, -0.6),
    "hollow organ perforation": ("56983", "4673", 0.28, 0.4),
    "bowel ischemia": ("5570", "4562", 0.08, 0.9),
    "intestinal obstruction": ("5609", "5459", 0.13, -0.1),
    "hernia with bowel gangrene": ("5519", "5359", 0.02, 0.5),
    "hernia with bowel obstruction": ("5529", "5351", 0.05, -0.3),
}
_PERITONITIS = "5679"
_INFECTIONS = {"486": 0.06, "5990": 0.05, "99859": 0.04}  # pneumonia, urinary, wound

# A code of each Charlson condition: its share at age 60, and what it adds to liver and kidneys.
_CHARLSON = {
    "412": (0.03, 0, 0.1),  # myocardial infarction
    "4280": (0.05, 0.2, 0.4),  # heart failure
    "4439": (0.02, 0, 0.2),  # peripheral vascular disease
    "43491": (0.07, 0, 0),  # cerebrovascular disease
    "2900": (0.02, 0, 0),  # dementia
    "496": (0.07, 0, 0),  # chronic pulmonary disease
    "7140": (0.015, 0, 0.1),  # rheumatic disease
    "53190": (0.15, 0.1, 0),  # peptic ulcer
    "5715": (0.09, 1.1, 0.1),  # mild liver disease
    "25000": (0.15, 0.1, 0.2),  # diabetes
    "25040": (0.04, 0, 0.7),  # diabetes with complications
    "34290": (0.01, 0, 0),  # hemiplegia
    "5859": (0.07, 0, 1.4),  # renal disease
    "1539": (0.16, 0.3, 0),  # malignancy
    "5723": (0.025, 1.7, 0.3),  # moderate or severe liver disease
    "1977": (0.05, 0.7, 0),  # metastatic tumour
    "042": (0.002, 0.1, 0.1),  # AIDS
}
_OTHER_ADMISSIONS = ["78650", "7802", "5589", "6826", "27651", "82021", "5920"]
_FIRST_DAY, _LAST_DAY = np.datetime64("2003-01-01"), np.datetime64("2015-09-30")


@dataclass(frozen=True)
class _Stays:
    """One row a patient."""

    patient_id: pa.Array
    operated: np.ndarray
    discharged: np.ndarray
    operation: np.ndarray
    conditions: np.ndarray  # patients x Charlson conditions
    sepsis: np.ndarray
    label: np.ndarray


def write_stays(folder: Path, *, size: int, seed: int) -> None:
    """Write `size` patients, of whom 41 in 6,545 develop AHE and 174 develop HRS."""
    write_simulation(folder, _draw_chunk, size=size, seed=seed, limit=LIMIT, about=_ABOUT, fixed={})


def _draw_chunk(rng: Generator, numbers: np.ndarray) -> Files:
    size = len(numbers)
    age = 102 * rng.beta(3.6, 2.8, size)
    _, _, shares, sepsis = zip(*_OPERATIONS.values(), strict=True)
    operation = choose(rng, shares, size)
    charlson = np.array(list(_CHARLSON.values()))
    frailty = 0.04 * (age - 60) + 0.6 * rng.standard_normal(size)
    conditions = chance(rng, expit(logit(charlson[:, 0]) + frailty[:, None]))

    # Strain on the liver, the kidneys and by sepsis: a start, and a course over the window.
    start = np.column_stack([conditions @ charlson[:, 1:] - 0.25, np.array(sepsis)[operation]])
    start += 0.15 * frailty[:, None] + 0.75 * rng.standard_normal(start.shape)
    course = 0.3 * rng.standard_normal(start.shape)
    strain = start[:, None] + np.arange(WINDOW_DAYS)[:, None] * course[:, None]
    label = _draw_labels(rng, numbers, (start + (WINDOW_DAYS + 1) * course) @ _RISK.T)

    operated = _FIRST_DAY + days(rng.integers((_LAST_DAY - _FIRST_DAY).astype(int) + 1, size=size))
    shortest = WINDOW_DAYS + 1 + 3 * (label > 0)
    stay = shortest + rng.negative_binomial(2, 2 / (2 + _STAY_DAYS[label] - shortest))
    stays = _Stays(
        ids("A", numbers),
        operated,
        operated + days(stay),
        operation,
        conditions,
        start[:, 2],
        label,
    )
    patients = {
        "patient_id": stays.patient_id,
        "birth_date": birth_dates(age, operated),
        "sex": words(["M", "F"], chance(rng, 0.43, size)),
        "operation": words(list(_OPERATIONS), operation),
        "death_date": pa.array(stays.discharged, mask=~chance(rng, _DEATHS[label])),
    }
    labels = {
        "patient_id": stays.patient_id,
        "index_time": operated + np.timedelta64(WINDOW_DAYS, "D"),
        "label": words(_LABELS, label),
    }
    claims = pa.concat_tables(
        [_earlier_admissions(rng, stays, age), *_claims_of_the_stay(rng, stays)],
        promote_options="default",
    )
    return {
        "patients": pa.table(patients),
        "claims": claims.sort_by([("patient_id", "ascending"), ("service_date", "ascending")]),
        "labs": labs_table(rng, stays.patient_id, operated, strain),
        "labels": pa.table(labels),
    }


def _draw_labels(rng: Generator, numbers: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """An exact number of cases of each class, drawn without replacement by their odds."""
    label = np.zeros(len(numbers), int)
    for column, share in enumerate(_CASE_SHARES):
        count = round(share * (numbers[-1] + 1)) - round(share * numbers[0])
        score = np.where(label == 0, log_odds[:, column] + rng.gumbel(size=len(label)), -np.inf)
        label[np.argsort(-score)[:count]] = column + 1
    return label


def _earlier_admissions(rng: Generator, stays: _Stays, age: np.ndarray) -> pa.Table:
    """About 2.7 each, in the ten years before. Each names up to three of the conditions."""
    mean = 1.21 * (1 + stays.conditions.sum(axis=1))
    patient, _ = expand(np.minimum(rng.negative_binomial(0.8, 0.8 / (0.8 + mean)), 136))
    patient = patient[age[patient] > 0.2]
    # Spread thinly, or the last months, which precede few operations, would look incomplete.
    before = rng.uniform(30, np.minimum(10, age[patient]) * 365)
    start = stays.operated[patient] - days(before)
    end = start + days(rng.integers(1, 15, len(patient)))
    named = _up_to_three(rng, stays.conditions[patient])
    main = words(_OTHER_ADMISSIONS, rng.integers(len(_OTHER_ADMISSIONS), size=len(patient)))
    return _claims(rng, stays, patient, start, end, "inpatient", main, *named)


def _claims_of_the_stay(rng: Generator, stays: _Stays) -> list[pa.Table]:
    """The surgeon's and consultants' claims are known at once; the hospital's only on discharge."""
    everyone, day = np.arange(len(stays.label)), stays.operated
    diagnoses, procedures, _, _ = map(list, zip(*_OPERATIONS.values(), strict=True))
    main = words(diagnoses, stays.operation)
    named = _up_to_three(rng, stays.conditions)
    surgery = _claims(rng, stays, everyone, day, day, "professional", main, *named)

    peritonitis = words([_PERITONITIS], 0 * everyone)
    complication = words(_CASE_CODES, stays.label - 1)
    hospital = _claims(
        rng, stays, everyone, day, stays.discharged, "inpatient", main, peritonitis, complication
    )

    odds = logit(list(_INFECTIONS.values())) + 0.6 * stays.sepsis[:, None]
    patient, kind = np.nonzero(chance(rng, expit(odds)))
    seen = day[patient] + days(rng.integers(WINDOW_DAYS + 2, size=len(patient)))
    infection = words(list(_INFECTIONS), kind)
    return [
        surgery.append_column("proc1", words(procedures, stays.operation)),
        hospital,
        _claims(rng, stays, patient, seen, seen, "professional", infection),
    ]


def _up_to_three(rng: Generator, conditions: np.ndarray) -> list[pa.Array]:
    """Three columns of codes, each row a random few of its conditions."""
    chosen = np.argsort(-(conditions + rng.random(conditions.shape)), axis=1)[:, :3]
    chosen[~np.take_along_axis(conditions, chosen, axis=1)] = -1
    return [words(list(_CHARLSON), column) for column in chosen.T]


def _claims(
    rng: Generator,
    stays: _Stays,
    patient: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    setting: str,
    *diagnoses: pa.Array,
) -> pa.Table:
    return pa.table(
        {
            "patient_id": stays.patient_id.take(patient),
            "service_date": start,
            "end_date": end,
            "setting": words([setting], 0 * patient),
            "paid": dollars(
                30_000 * (1 + (end - start).astype(int)) * rng.lognormal(0, 0.4, len(end))
            ),
            **{f"dx{i}": codes for i, codes in enumerate(diagnoses, start=1)},
        }
    )
