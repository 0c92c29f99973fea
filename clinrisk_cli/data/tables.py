"""The typed tables that every dataset becomes."""

from dataclasses import dataclass
from datetime import date

from duckdb import DuckDBPyConnection

from clinrisk_cli.data.sql import one_row


@dataclass(frozen=True)
class Tables:
    """A dataset, read and checked. `db` holds these tables or views, empty where it has none:

    patients      patient (INTEGER from 0, in the order of patient_id), patient_id, birth_date, age,
                  death_date, and each of `static_fields`
    coverage      patient, start_date, end_date: disjoint spans, cut to the death date, `data_start`
                  and `data_end`
    events        patient, time, end_time, known_at, superseded_at (TIMESTAMPs), source, setting,
                  amount (DECIMAL, NULL for what is not a claim), sign, visit, provider, value, and
                  each of `event_fields`: one row a claim line, dispensing, lab result or other fact
    coded_events  the columns of events, then code_group and position (1 for the main code), and
                  the code's system ("icd9", "icd10", "proc", "ndc"...) and code (upper case, no
                  dots, for those): one row for each group of each code of an event
    code_groups   code_group (INTEGER from 0, in the order of name), name ("ccs:49"), label, kind
                  (diagnosis, procedure, drug, lab or other)
    providers     provider, level, region, physician_density
    labels        patient, index_time, label (text)
    splits        patient, split
    quality       table, check, rows, dollars. A check is "read" or "used", or starts with
                  "set aside: ", "warning: " or "note: "
    volume        month, claims, dollars: of covered claims, those past `data_end` included
    unmapped_codes  table, system, code, rows
    unreadable    table, file, line, cause, text

    An event is known at the latest of its dates. `superseded_at` is when a later version of it
    became known, and NULL for the final one. `sign` is -1 for a reversal and otherwise 1, so that
    a reversed line nets out of counts as it does out of cost.
    """

    db: DuckDBPyConnection
    data_start: date | None  # the first and last day for which the events are complete
    data_end: date | None
    static_fields: tuple[str, ...]  # the patients' columns that may be inputs: DOUBLE or VARCHAR
    event_fields: tuple[str, ...]
    claim_types: tuple[str, ...]  # the settings that carry cost
    includes_index_time: bool  # whether what is known at exactly an index time is an input

    def count(self, table: str) -> int:
        return one_row(self.db, f"SELECT count(*) FROM {table}")[0]

    def known_by(self, time: str) -> str:
        """The SQL condition for the version of an event that was known at `time`."""
        before = "<=" if self.includes_index_time else "<"
        return f"known_at {before} {time} AND (superseded_at {before} {time}) IS NOT true"
