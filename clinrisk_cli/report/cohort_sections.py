"""The sections of a report that say who was studied, and from what data."""

import numpy as np

from clinrisk_cli.cohort.holding import TEST, TRAIN, VALIDATION
from clinrisk_cli.data.quality import NOTE
from clinrisk_cli.evaluation.subgroups import AGE_SEX, CONDITION
from clinrisk_cli.report.context import Context
from clinrisk_cli.report.disclosure import class_names
from clinrisk_cli.report.page import Section, Table
from clinrisk_cli.report.privacy import PERCENT_FROM


def flow(context: Context) -> Section:
    privacy, steps = context.privacy, context.data.examples.flow
    rows = [
        [
            rule[:1].upper() + rule[1:],
            privacy.count(patients),
            privacy.count(examples),
            privacy.dollars(dollars, patients),
        ]
        for rule, patients, examples, dollars in steps
    ]
    header = ["Rule", "Patients", "Examples", "Dollars"][: 3 + any(row[3] for row in rows)]
    note = "An example is one patient at one index time: the moment of a prediction."
    rows = [row[: len(header)] for row in rows]
    return Section("Cohort", [Table("Who is left after each rule", header, rows, note)])


def characteristics(context: Context) -> Section:
    examples, privacy, roles = context.data.examples, context.privacy, context.data.folds[-1].roles
    named = {"Training": TRAIN, "Validation": VALIDATION, "Test": TEST}
    parts = {name: np.flatnonzero(roles == role) for name, role in named.items()}
    parts = {name: rows for name, rows in parts.items() if len(rows)}
    latest = [_latest(rows, examples.patient, examples.index_time) for rows in parts.values()]

    def counted(label: str, member: np.ndarray, among: list[np.ndarray]) -> list[str]:
        return [label, *(privacy.share(int(member[at].sum()), len(at)) for at in among)]

    rows, heading = [["Patients", *(privacy.count(len(at)) for at in latest)]], None
    for grouping in context.groupings:
        if grouping.field == AGE_SEX:
            continue
        members = {v: grouping.position == at for at, v in enumerate(grouping.values)}
        members = {value: member for value, member in members.items() if member.any()}
        rare = [value for value, at in members.items() if privacy.few(examples.patient[at])]
        own = [counted(value, at, latest) for value, at in members.items() if value not in rare]
        if rare and grouping.field != CONDITION:
            own.append(counted("rare values", np.any([members[v] for v in rare], axis=0), latest))
        if own and heading != grouping.title:
            rows.append([heading := grouping.title])
        rows += own
    rows += [["Examples"], ["All", *(privacy.count(len(at)) for at in parts.values())]]
    for k, name in enumerate(class_names(examples, privacy)):
        rows.append(counted(f"Outcome: {name}", examples.y == k, list(parts.values())))
    note = "Each patient is counted once in a column, as of their last index time in it."
    note += f" A column of under {PERCENT_FROM:,} has no percentages." * privacy.on
    note += " These are the rows of the last fold." * (len(context.data.folds) > 1)
    return Section("Patients", [Table("Patient characteristics", ["", *parts], rows, note)])


def _latest(rows: np.ndarray, patient: np.ndarray, time: np.ndarray) -> np.ndarray:
    rows = rows[np.lexsort((time[rows], patient[rows]))]
    return rows[np.append(np.diff(patient[rows]) != 0, True)]


def quality(context: Context) -> Section:
    privacy = context.privacy
    ledger = context.data.tables.db.sql('SELECT "table", "check", "rows", dollars FROM quality')
    # A note can quote a file's name, a line's number or a column's name.
    rows = [
        [table, check, privacy.count(count), privacy.dollars(dollars, count)]
        for table, check, count, dollars in ledger.fetchall()
        if not check.startswith(NOTE)
    ]
    header = ["Table", "Check", "Rows", "Dollars"][: 3 + any(row[3] for row in rows)]
    note = "Every row that was read is used or set aside. data_quality.csv adds notes on the files."
    rows = [row[: len(header)] for row in rows]
    return Section("Data quality", [Table("What became of the rows", header, rows, note, words=2)])
