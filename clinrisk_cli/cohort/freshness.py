"""Whether the data reach the time of scoring, and who is known to have gone by now."""

from datetime import datetime

import numpy as np

from clinrisk_cli.data.sql import literal, one_row
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.errors import UserError

THIN = 0.1  # of a usual month's events; claims that are still to be paid leave far more than this


def require_recent_events(tables: Tables, as_of: datetime) -> None:
    """Refuse data that stop well before `as_of`, where everyone would look healthy."""
    ago = f"date_diff('day', time, {literal(as_of)}::TIMESTAMP) // 32"
    recent, usual = one_row(
        tables.db,
        f"""SELECT coalesce(sum(events) FILTER (ago = 0), 0), median(events) FILTER (ago > 0)
            FROM (SELECT {ago} AS ago, count(*) AS events FROM events GROUP BY ago)""",
    )
    if usual and recent < THIN * usual:
        raise UserError(
            f"The month before as_of has {recent:,} events, and a usual one {usual:,.0f}. Give an "
            "earlier as_of or, if the data are complete, say so with dataset.data_end."
        )


def departed(tables: Tables) -> np.ndarray:
    """The patients who have died, even after the data end, or left during its last month."""
    # A span that ends on the 1st often stands for that whole month.
    return tables.db.sql(
        f"""SELECT patient FROM patients WHERE death_date IS NOT NULL
            UNION SELECT patient FROM coverage GROUP BY patient
            HAVING max(end_date) < {literal(tables.data_end)}::DATE AND day(max(end_date)) > 1"""
    ).fetchnumpy()["patient"]
