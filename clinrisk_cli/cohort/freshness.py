"""Whether the data reach the time at which patients are to be scored."""

from datetime import datetime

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
