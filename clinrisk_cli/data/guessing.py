"""Guessing what a column holds, from the words of its name and a sample of its cells."""

import re
from collections.abc import Sequence
from typing import NamedTuple

# Each word that the guesses use, and how payers and hospitals abbreviate it.
_SYNONYMS = {
    "patient": "member mbr memb mem pat pt person bene beneficiary enrollee recipient recip "
    "subject individual indv client insured mrn",
    "id": "number nbr num no key identifier sk uid ident control ctl",
    "claim": "clm icn tcn dcn",
    "line": "ln seq sequence item",
    "version": "ver vers revision",
    "date": "dt dte day time datetime timestamp on ts",
    "start": "from begin beg bgn strt eff effective first frm",
    "end": "to thru through term termination terminated trm stop last expiration exp",
    "service": "svc srvc serv srv dos incurred encounter visit",
    "paid": "pd pay payment pmt pymt reimbursement reimbursed reimb remit check adjudication",
    "amount": "amt dollars usd",
    "enrollment": "enroll enrl enrlmt elig eligibility eligible coverage cov cvg cvrg span",
    "birth": "dob brth born",
    "death": "dod dth deceased died",
    "sex": "gender gndr",
    "diagnosis": "dx diag dgns icd",
    "procedure": "proc prcdr px cpt hcpcs hcpc",
    "code": "cd",
    "type": "typ tp form category cat class",
    "provider": "prov prvdr npi",
    "rendering": "rndr rndrng rend servicing performing",
    "fill": "filled dispensing dispensed dispense disp dspns",
    "discharge": "disch dschrg dsch dc",
    "status": "stat sts disposition",
    "admission": "admit adm admsn",
    "region": "state county",
    "lab": "test loinc analyte parameter component",
    "value": "result val",
    "unit": "units uom",
    "label": "outcome target",
    "primary": "principal prim main",
}
_WORD = {short: word for word, shorts in _SYNONYMS.items() for short in (word, *shorts.split())}
_IMPLIED = {"dob": "date", "dod": "date", "dos": "date", "mrn": "id", "icn": "id", "tcn": "id"}
_PIECE = re.compile("|".join(sorted(_WORD, key=len, reverse=True)))

_SHAPES = {
    "any": r".+",
    "date": r"(\d{1,4}[-/. ]\w{1,9}[-/. ]\d{2,4}|\d{8}|\d\d?[a-z]{3}\d{2,4}|\d{4}-?\d\d)([ t:].*)?",
    "number": r"[-+(<>=$ ]*[\d.,' ]+\)?-?",
    "sex": r"[mfu]|male|female|unknown",
    "diagnosis": r"(\d{3}|[a-z]\d\w)\.?\w{0,4}",
    "procedure": r"\w{5}|\w{7}|\d\d\.?\d\d?",
    "ndc": r"\d{7,11}|\d{4,5}-\d{3,4}-\d\d?",
    "atc": r"[a-z]\d\d([a-z]{1,2}(\d\d)?)?",
    "icd_version": r"0?9|1?0|icd\W?(9|10)(\W?cm)?",
    "claim_form": r"institutional|professional|facility|inst|prof|dental|[ip]|ub\W?04|hcfa|837[ip]",
    "flag": r"[01ynft]|yes|no|true|false",
}


class Sample(NamedTuple):
    header: str
    cells: Sequence[str]  # none of them empty


class Clue(NamedTuple):
    shape: str
    names: tuple[str, ...]  # sets of words that a name may have, the most telling first
    never: str = ""  # words that rule a column out


CLUES = {
    "patient_id": Clue(
        "any", ("patient id", "patient", "subscriber id", "id"),
        "claim provider line name date paid amount status type sex race birth age zip plan group",
    ),
    "birth_date": Clue("date", ("birth",)),
    "death_date": Clue("date", ("death",)),
    "age": Clue("number", ("age",)),
    "sex": Clue("sex", ("sex", "")),
    "race": Clue("any", ("race",)),
    "region": Clue("any", ("region",), "provider"),
    "disabled": Clue("flag", ("disabled", "disability")),
    "low_income": Clue("flag", ("low income",)),
    "start_date": Clue("date", ("enrollment start", "start"), "claim service line"),
    "end_date": Clue("date", ("enrollment end", "end"), "claim service line"),
    "claim_id": Clue(
        "any", ("claim id", "claim", "rx id"),
        "line type date start end status amount paid version patient original source",
    ),
    "line": Clue("number", ("line id", "line"), "amount paid date charge allowed code start end"),
    "version": Clue("number", ("version", "adjustment line", "adj line"), "diagnosis procedure"),
    "claim_type": Clue("any", ("claim type",), "bill"),
    "paid_date": Clue("date", ("paid date", "processed date")),
    "end_time": Clue("date", ("service end", "claim end", "end", "discharge"), "enrollment"),
    "time": Clue(
        "date", ("service start", "claim start", "service", "fill", "start", "admission", "date"),
        "end paid birth death enrollment procedure discharge",
    ),
    "amount": Clue(
        "number", ("paid amount", "paid", "net amount", "cost", "amount"),
        "date patient premium capitation copay coinsurance deductible other cob "
        "allowed charge billed id code",
    ),
    "provider_id": Clue("any", ("rendering provider", "provider id", "provider"), "name type"),
    "setting": Clue("any", ("setting",)),
    "discharge_status": Clue("any", ("discharge status",)),
    "icd_version": Clue("icd_version", ("diagnosis type", "diagnosis version", "diagnosis"), "poa"),
    "value": Clue("number", ("value",)),
    "unit": Clue("any", ("unit",)),
    "index_time": Clue("date", ("index", "prediction", "date")),
    "label": Clue("any", ("label",)),
    "surgery": Clue("flag", ("surgery",)),
    "severe": Clue("flag", ("severe",)),
    "physician_density": Clue("number", ("density",)),
    "level": Clue("any", ("level",)),
    "dx": Clue("diagnosis", ("diagnosis",), "type version poa date procedure admission related"),
    "proc": Clue("procedure", ("procedure",), "type version date modifier mod"),
    "ndc": Clue("ndc", ("ndc", "drug code", "product id")),
    "atc": Clue("atc", ("atc",)),
    "lab": Clue("any", ("lab code", "lab name", "lab", "code"), "date value unit"),
}  # fmt: skip


_OFTEN_EMPTY = ("death_date", "end_date", "paid_date")  # in the rows at the top of a file


def words(header: str) -> set[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).lower()
    found = []
    for word in re.findall(r"[a-z]+", spaced):
        pieces = _PIECE.findall(word)
        found += pieces if "".join(pieces) == word else [word]  # MEMBERID is two words
    return {_WORD.get(word, word) for word in found} | {_IMPLIED[w] for w in found if w in _IMPLIED}


def has_shape(sample: Sample, shape: str) -> bool:
    fitting = sum(bool(re.fullmatch(_SHAPES[shape], cell, re.I | re.S)) for cell in sample.cells)
    return fitting >= 0.9 * len(sample.cells)


def candidates(field: str, samples: Sequence[Sample]) -> list[Sample]:
    """The columns that could hold a field, the likeliest first."""
    clue, ranked = CLUES[field], []
    for position, sample in enumerate(samples):
        own = words(sample.header)
        rank = next((i for i, name in enumerate(clue.names) if set(name.split()) <= own), None)
        if rank is None or own & set(clue.never.split()):
            continue
        if (sample.cells or field in _OFTEN_EMPTY) and has_shape(sample, clue.shape):
            # A line's own date is often missing where its claim's is not.
            ranked.append((-round(len(sample.cells) / _fullest(samples)), rank, len(own), position))
    return [samples[position] for *_, position in sorted(ranked)]


def code_columns(system: str, samples: Sequence[Sample]) -> list[Sample]:
    """All of a system's columns, the main code first. Later ones are often empty in a sample."""
    filled = candidates(system, samples)
    families = {re.sub(r"\d+", "", sample.header) for sample in filled}
    found = [sample for sample in samples if re.sub(r"\d+", "", sample.header) in families]
    return sorted(found, key=lambda sample: "primary" not in words(sample.header))


def _fullest(samples: Sequence[Sample]) -> int:
    return max(1, *(len(sample.cells) for sample in samples))
