"""The kinds of table that a column map can describe, and the fields of each with their types."""

from typing import NamedTuple


class Kind(NamedTuple):
    types: dict[str, str]
    required: tuple[str, ...]  # a row without one of these cannot be used


KINDS = {
    "patients": Kind(
        {
            "patient_id": "id",
            "as_of": "date",
            "birth_date": "date",
            "age": "number",
            "death_date": "date",
            "sex": "sex",
            "race": "keyword",
            "disabled": "flag",
            "low_income": "flag",
            "region": "category",
        },
        ("patient_id",),
    ),
    "coverage": Kind(
        {"patient_id": "id", "start_date": "date", "end_date": "date"},
        ("patient_id", "start_date"),
    ),
    "events": Kind(
        {
            "patient_id": "id",
            "time": "date",
            "end_time": "date",
            "paid_date": "date",
            "known_at": "date",
            "amount": "money",
            "claim_id": "id",
            "line": "id",
            "version": "number",
            "claim_type": "keyword",
            "reversal": "flag",
            "visit_id": "id",
            "provider_id": "id",
            "provider_level": "category",
            "setting": "keyword",
            "icd_version": "icd_version",
            "value": "result",
            "unit": "keyword",
            "discharge_status": "category",
            "surgery": "flag",
            "emergency": "flag",
            "severe": "flag",
        },
        ("patient_id", "time"),
    ),
    "labels": Kind(
        {"patient_id": "id", "index_time": "date", "label": "category"}, ("patient_id",)
    ),
    "providers": Kind(
        {
            "provider_id": "id",
            "level": "category",
            "region": "category",
            "physician_density": "number",
        },
        ("provider_id",),
    ),
    "splits": Kind({"patient_id": "id", "split": "keyword"}, ("patient_id", "split")),
    "code_map": Kind({"system": "keyword", "code": "id", "group": "id", "label": "category"}, ()),
    "lookup": Kind({"key": "id", "key_2": "id"}, ()),
}

EVENT_FIELDS = ("discharge_status", "surgery", "emergency", "severe", "censored")
FIELD_TYPES = ("auto", "number", "category", "flag")  # for the fields that a map adds

# Names that the typed tables use themselves, and which an added field therefore cannot have.
RESERVED = (
    "patient",
    "superseded_at",
    "source",
    "sign",
    "visit",
    "provider",
    "censored",
    "code_group",
    "position",
    "system",
    "code",
)
