"""The account of every row and dollar: read = used + set aside."""

from collections import defaultdict
from decimal import Decimal

from clinrisk_cli.data.sql import MONEY, literal

READ, USED, SET_ASIDE, NOTE, WARNING = "read", "used", "set aside: ", "note: ", "warning: "
MAX_NAMED = 100
_ORDER = (READ, USED, SET_ASIDE, WARNING, NOTE)


class Ledger:
    """Notes and warnings describe rows that are counted elsewhere, so they are not in the sum."""

    def __init__(self) -> None:
        self._rows: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
        self._dollars: dict[tuple[str, str], Decimal] = defaultdict(Decimal)

    def add(self, table: str, check: str, rows: int, dollars: Decimal | None = None) -> None:
        if rows or check in (READ, USED):
            self._rows[table][check] += rows
            self._dollars[table, check] += dollars or 0

    def list_left_out(self, table: str, what: str, names: list[str]) -> None:
        more = f" and {len(names) - MAX_NAMED} more" if names[MAX_NAMED:] else ""
        if names:
            self._rows[table][f"{NOTE}{what} left out: {', '.join(names[:MAX_NAMED])}{more}"] = 0

    def settle(self, table: str, verdicts: list[tuple[str | None, int, Decimal | None]]) -> None:
        """Enter what became of a table's rows: set aside by a rule, or used where there is none."""
        self.add(table, USED, 0)
        for rule, rows, dollars in verdicts:
            self.add(table, SET_ASIDE + rule if rule else USED, rows, dollars)
        total = sum(rows for _, rows, _ in verdicts), sum(paid or 0 for _, _, paid in verdicts)
        if total != (self._rows[table][READ], self._dollars[table, READ]):
            raise AssertionError(f"{table}: what was read is not what was used and set aside")

    def query(self) -> str:
        values = [
            f"({literal(table)}, {literal(check)}, {checks[check]}::BIGINT, "
            f"{literal(self._dollars[table, check])}::{MONEY})"
            for table, checks in self._rows.items()
            for check in sorted(checks, key=lambda c: ([*map(c.startswith, _ORDER)].index(True), c))
        ]
        return f'FROM (VALUES {", ".join(values)}) AS quality("table", "check", "rows", dollars)'
