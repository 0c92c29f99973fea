"""A table or a figure: one row a number, with the published value beside it."""

from dataclasses import dataclass, replace
from io import StringIO
from typing import Any, Self

import numpy as np
import pandas as pd

from clinrisk_cli.report.figures import UNDEFINED, Figure
from clinrisk_cli.report.page import Table
from clinrisk_cli.report.privacy import STEP

# What a query may give besides the keys that say what a number is. Only `value` is needed.
NUMBERS = ["value", "ci_low", "ci_high", "sd"]
FLAGS = ["safe", "counted"]


@dataclass(frozen=True, kw_only=True)
class Exhibit:
    name: str
    title: str
    rows: pd.DataFrame
    note: str = ""
    format: str = ".3f"
    draw: str | None = None  # how a figure is drawn; a table has none
    unit: str = ""  # of a figure's values

    @classmethod
    def of(cls, name: str, rows: pd.DataFrame, published: str = "", **declared: Any) -> Self:
        """`published` is CSV, laid out as the table is. Its rows stay where we have no like."""
        keys = _keys(rows)
        rows = rows.dropna(subset=keys).astype(dict.fromkeys(keys, str))
        rows = rows.astype({column: float for column in NUMBERS if column in rows})
        if published:
            wide = pd.read_csv(StringIO(published), dtype=str, skipinitialspace=True)
            stated = wide.melt(keys[:-1], var_name=keys[-1], value_name="published").dropna()
            unmatched = stated.merge(rows[keys], how="left", indicator=True)["_merge"] != "both"
            rows = pd.concat([rows.merge(stated, how="left"), stated[unmatched.to_numpy()]])
        return cls(name=name, rows=rows.reset_index(drop=True), **declared)

    @property
    def keys(self) -> list[str]:
        return _keys(self.rows)

    @property
    def heading(self) -> str:
        kind, _, number = self.name.partition("_")
        return f"{kind.capitalize()} {number}. {self.title}" if number.isdigit() else self.title

    def numbers(self) -> pd.DataFrame:
        return self.rows.drop(columns=FLAGS, errors="ignore")

    def shareable(self) -> Self:
        """Without what its query does not call `safe`, and with its counts rounded down."""
        rows = self.rows.copy()
        rows["value"] -= (rows["value"] % STEP).where(flag(rows, "counted"), 0)
        hidden = ~flag(rows, "safe")
        rows.loc[hidden, rows.columns.intersection(NUMBERS)] = np.nan
        # A withheld row's own name, such as that of a rare class, could point to a person.
        stated = rows["published"].notna() if "published" in rows else False
        return replace(self, rows=rows[~hidden | stated])

    def table(self, rounded: bool = False) -> Table:
        """The last key runs across, and the others down."""
        *down, across = self.keys
        rows, cells = self.rows, dict[tuple, dict[str, Figure]]()
        for row, counted in zip(rows.to_dict("records"), flag(rows, "counted"), strict=True):
            text = format(row["value"], ",.0f" if counted else self.format)
            if counted and rounded and not row["value"]:
                text = f"<{STEP}"
            stated = "" if pd.isna(row.get("published")) else f"paper: {row['published']}"
            figure = Figure(UNDEFINED if np.isnan(row["value"]) else text, stated)
            cells.setdefault(tuple(row[key] for key in down), {})[row[across]] = figure
        columns = list(rows[across].unique())
        body = [[*label, *(row.get(c, UNDEFINED) for c in columns)] for label, row in cells.items()]
        return Table(self.heading, [*down, *columns], body, self.note, words=len(down))


def flag(rows: pd.DataFrame, name: str) -> pd.Series:
    """False unless the query says otherwise."""
    return rows.get(name, pd.Series(False, rows.index)).astype("boolean").fillna(False).astype(bool)


def markdown(table: Table, caption: str) -> str:
    def line(cells: Any) -> str:
        escaped = (str(cell).translate({ord(c): f"\\{c}" for c in "\\|[`"}) for cell in cells)
        return "| " + " | ".join(" ".join(c.replace("<", "&lt;").split()) for c in escaped) + " |"

    rule = "|---" * len(table.header) + "|"
    body = "\n".join([line(table.header), rule, *map(line, table.rows)])
    return f"**{table.title}**\n\n{body}\n\n{f'{table.note} {caption}'.strip()}\n"


def _keys(rows: pd.DataFrame) -> list[str]:
    return [column for column in rows if column not in (*NUMBERS, *FLAGS, "published")]
