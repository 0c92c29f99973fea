"""The conditions, care settings and codes of the simulated health plan."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from clinrisk_cli.simulation.diagnoses import Complaints, ccs_groups, dotted
from clinrisk_cli.simulation.writing import Files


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
    Setting("home", 420, 0.1, 0.2, "Home care"),
)
OFFICE, OUTPATIENT, EMERGENCY, INPATIENT, HOME = range(len(SETTINGS))

PROCEDURE_GROUPS, DRUG_CLASSES, CODES_A_GROUP = 231, 800, 4
_TESTS = ("Blood count", "Metabolic panel", "Urinalysis", "Chest X-ray", "Vaccination", "CT scan")
_SHORT_COURSES = ("Penicillins", "Anti-inflammatories", "Antihistamines", "Proton pump inhibitors")


class Catalogue(NamedTuple):
    """Code lists. Code `i` of a procedure group or drug class `g` is at `g * CODES_A_GROUP + i`.

    Procedure groups start with the conditions' own, then the settings'; drug classes with the
    conditions' own. Diagnoses are two for each condition, then the complaints. Diagnoses and drugs
    come twice over: plain, then with dots or hyphens.
    """

    complaints: Complaints
    diagnoses: pa.Array
    procedures: pa.Array
    drugs: pa.Array
    maps: Files


def build_catalogue() -> Catalogue:
    """The same for every seed, so that a model fitted on one simulation can score another."""
    chronic = [code for condition in CONDITIONS for code in condition.codes]
    complaints = Complaints(without={ccs_groups()[code] for code in chronic})
    diagnoses = chronic + complaints.codes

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
        complaints,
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
