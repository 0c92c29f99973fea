"""The care settings and codes of the simulated health plan."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from clinrisk_cli.simulation.conditions import CONDITIONS
from clinrisk_cli.simulation.diagnoses import diagnosis_codes, dotted
from clinrisk_cli.simulation.writing import Files


class Setting(NamedTuple):
    name: str
    price: float  # the median claim, in dollars
    spread: float  # the sd of its logarithm
    extra_lines: float  # the mean number beyond the first
    procedure: str


SETTINGS = (
    Setting("office", 85, 0.6, 0.6, "Office visit"),
    Setting("outpatient", 260, 0.9, 1.2, "Hospital clinic visit"),
    Setting("emergency", 480, 0.7, 1.8, "Emergency visit"),
    Setting("inpatient", 5200, 0.95, 2.5, "Hospital stay"),
    Setting("home", 510, 0.1, 0.2, "Home care"),
)
OFFICE, OUTPATIENT, EMERGENCY, INPATIENT, HOME = range(len(SETTINGS))

PROCEDURE_GROUPS, DRUG_CLASSES, CODES_A_GROUP = 231, 800, 4
_TESTS = ("Blood count", "Metabolic panel", "Urinalysis", "Chest X-ray", "Vaccination", "CT scan")
_SHORT_COURSES = ("Penicillins", "Anti-inflammatories", "Antihistamines", "Proton pump inhibitors")


class Catalogue(NamedTuple):
    """Code lists. Code `i` of a procedure group or drug class `g` is at `g * CODES_A_GROUP + i`.

    Procedure groups start with the conditions' own, then the settings'; drug classes with the
    conditions' own. Diagnoses and drugs come twice over: plain, then with dots or hyphens.
    """

    diagnoses: pa.Array
    procedures: pa.Array
    drugs: pa.Array
    maps: Files


def build_catalogue() -> Catalogue:
    """The same for every seed, so that a model fitted on one simulation can score another."""
    diagnoses = diagnosis_codes()
    procedures = [str(10_000 + 97 * i) for i in range(PROCEDURE_GROUPS * CODES_A_GROUP)]
    named = [*(c.procedure for c in CONDITIONS), *(s.procedure for s in SETTINGS), *_TESTS]
    group = np.arange(len(procedures)) // CODES_A_GROUP
    procedure_map = _map(procedures, group, "P", named, "procedure group")

    # A four-digit labeler, which the 11-digit form pads with a zero.
    hyphenated = [
        f"{9000 + i % 37}-{1000 + i}-{10 + i % 80}" for i in range(DRUG_CLASSES * CODES_A_GROUP)
    ]
    drugs = ["0" + code.replace("-", "") for code in hyphenated]
    named = [*(c.drug for c in CONDITIONS), *_SHORT_COURSES]
    group = np.arange(len(drugs)) // CODES_A_GROUP
    combined = slice(len(named) * CODES_A_GROUP, -CODES_A_GROUP, 9)  # also in the next class
    group = np.concatenate([group, group[combined] + 1])
    drug_map = _map(drugs + drugs[combined], group, "D", named, "drug class")

    return Catalogue(
        pa.array(diagnoses + [dotted(code) for code in diagnoses]),
        pa.array(procedures),
        pa.array(drugs + hyphenated),
        {"code_maps/proc": procedure_map, "code_maps/ndc": drug_map},
    )


def _map(
    codes: list[str], groups: np.ndarray, prefix: str, named: list[str], noun: str
) -> pa.Table:
    labels = [
        f"{named[group]} (simulated)" if group < len(named) else f"Simulated {noun} {group + 1}"
        for group in groups
    ]
    names = [f"{prefix}{group + 1:03}" for group in groups]
    return pa.table({"code": codes, "group": names, "label": labels})
