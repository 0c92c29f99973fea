"""Care as a payer's files record it: coded lines, late payments, reversals and later versions."""

import numpy as np
import pyarrow as pa
from numpy.random import Generator

from clinrisk_cli.simulation.claims.care import Care
from clinrisk_cli.simulation.claims.catalogue import (
    CODES_A_GROUP,
    DRUG_CLASSES,
    HOME,
    INPATIENT,
    PROCEDURE_GROUPS,
    SETTINGS,
    Catalogue,
)
from clinrisk_cli.simulation.claims.members import Members
from clinrisk_cli.simulation.conditions import COMPLAINT, CONDITIONS, MONTHS, draw_reasons
from clinrisk_cli.simulation.diagnoses import draw_diagnoses
from clinrisk_cli.simulation.draws import chance, choose, days, expand, long_tail
from clinrisk_cli.simulation.writing import dollars, ids, words

_MOST_LINES = 6
_REVERSED, _REVISED = 0.008, 0.015  # shares of claims
_PROVIDERS = 2_000  # for each setting


def claims_table(rng: Generator, members: Members, care: Care, catalogue: Catalogue) -> pa.Table:
    size = len(care.member)
    start = members.day_in(rng, care.member, care.month)
    stay = days((care.setting == INPATIENT) * np.ceil(rng.lognormal(1.2, 0.8, size)))
    end = np.fmin(start + stay, members.death_date[care.member])
    paid_date = end + _payment_lag(rng, size)

    extra = np.array([setting.extra_lines for setting in SETTINGS])[care.setting]
    claim, line = expand(np.minimum(1 + rng.poisson(extra), _MOST_LINES))
    # Each line is smaller than the one before: equal amounts would look like a repeated header.
    weight = 0.5**line * rng.uniform(0.8, 1.2, len(line))
    cents = np.rint(care.cents[claim] * weight / np.bincount(claim, weight)[claim])
    procedure = _draw_procedures(rng, care, claim, line)

    # A corrected claim has all its lines again: reversed, or as a second version at another price.
    fate = choose(rng, (1 - _REVERSED - _REVISED, _REVERSED, _REVISED), size)
    factor = np.where(fate == 1, -1, rng.uniform(0.7, 1.2, size))
    row, again = expand(1 + (fate[claim] > 0))
    claim, again = claim[row], again == 1
    delay = _payment_lag(rng, size)

    number = members.number[care.member] * 10_000 + expand(np.bincount(care.member))[1]
    headers = pa.table(
        {
            "patient_id": members.patient_id.take(care.member),
            "claim_id": ids("C", number, width=11),
            "service_date": start,
            "end_date": end,
            "provider_id": _draw_providers(rng, members, care),
            "setting": words([setting.name for setting in SETTINGS], care.setting),
            **_draw_diagnoses(rng, members, care, catalogue),
        }
    ).take(claim)
    lines = {
        "line": line[row] + 1,
        "version": 1 + (again & (fate[claim] == 2)),
        "proc1": words(catalogue.procedures, procedure[row]),
        "paid_date": np.where(again, paid_date[claim] + delay[claim], paid_date[claim]),
        "paid": dollars(np.where(again, factor[claim], 1) * cents[row]),
    }
    return pa.table(dict(zip(headers.column_names, headers.columns, strict=True)) | lines)


def pharmacy_table(rng: Generator, members: Members, care: Care, catalogue: Catalogue) -> pa.Table:
    """Refills for each condition, as far as the member adheres, and courses after visits."""
    patient, condition = np.nonzero(members.onset < MONTHS)
    due = members.covered[patient] & (members.onset[patient, condition, None] <= np.arange(MONTHS))
    adherence = rng.beta(1.5, 2.5, len(members.age))
    refill, refill_month = np.nonzero(due & chance(rng, adherence[patient, None], due.shape))
    course = np.flatnonzero((care.setting != HOME) & chance(rng, 0.25, len(care.member)))
    course_drug = len(CONDITIONS) + choose(
        rng, long_tail(DRUG_CLASSES - len(CONDITIONS)), len(course)
    )

    member = np.concatenate([patient[refill], care.member[course]])
    month = np.concatenate([refill_month, care.month[course]])
    drug = np.concatenate([condition[refill], course_drug])
    price = np.full(DRUG_CLASSES, 1_800.0)
    price[: len(CONDITIONS)] = [25_000 * c.claims**1.3 for c in CONDITIONS]
    code = _any_spelling(rng, _any_code(rng, drug), catalogue.drugs)
    fills = {
        "patient_id": members.patient_id.take(member),
        "fill_date": members.day_in(rng, member, month),
        "ndc": words(catalogue.drugs, code),
        "paid": dollars(price[drug] * rng.lognormal(0, 0.5, len(drug))),
    }
    return pa.table(fills).take(np.argsort(member * MONTHS + month, kind="stable"))


def _draw_diagnoses(
    rng: Generator, members: Members, care: Care, catalogue: Catalogue
) -> dict[str, pa.Array]:
    """The reason for the claim, then sometimes others that the member has."""
    size = len(care.member)
    female, age = members.female[care.member], members.age[care.member] + care.month / 12
    others = [draw_reasons(rng, members.onset[care.member], care.month) for _ in range(2)]
    first, second, third = (
        draw_diagnoses(rng, reason, female, age) for reason in (care.reason, *others)
    )
    second[chance(rng, 0.45, size) | (second == first)] = -1
    third[chance(rng, 0.5, size) | (second < 0) | (third == first) | (third == second)] = -1
    codes = _any_spelling(rng, np.stack([first, second, third]), catalogue.diagnoses)
    return {f"dx{i}": words(catalogue.diagnoses, code) for i, code in enumerate(codes, start=1)}


def _draw_procedures(rng: Generator, care: Care, claim: np.ndarray, line: np.ndarray) -> np.ndarray:
    """The visit itself, then the condition's own procedure, then any others."""
    named = len(CONDITIONS) + len(SETTINGS)
    group = named + choose(rng, long_tail(PROCEDURE_GROUPS - named), len(line))
    group = np.where((line == 1) & (care.reason[claim] != COMPLAINT), care.reason[claim], group)
    return _any_code(rng, np.where(line == 0, len(CONDITIONS) + care.setting[claim], group))


def _draw_providers(rng: Generator, members: Members, care: Care) -> pa.Array:
    usual = rng.integers(_PROVIDERS, size=len(members.age))[care.member]
    other = rng.integers(_PROVIDERS, size=len(usual))
    provider = np.where(chance(rng, 0.75, len(usual)), usual, other)
    return ids("P", care.setting * _PROVIDERS + provider, width=5)


def _payment_lag(rng: Generator, size: int) -> np.ndarray:
    return days(np.clip(rng.lognormal(2.2, 0.55, size), 2, 45))


def _any_code(rng: Generator, group: np.ndarray) -> np.ndarray:
    return group * CODES_A_GROUP + rng.integers(CODES_A_GROUP, size=len(group))


def _any_spelling(rng: Generator, index: np.ndarray, codes: pa.Array) -> np.ndarray:
    """Move some rows to the second half of `codes`, which has the dots or hyphens."""
    return index + len(codes) // 2 * ((index >= 0) & chance(rng, 0.3, index.shape[-1]))
