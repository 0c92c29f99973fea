"""The settings that decide who is studied, and over what time."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from clinrisk_cli.errors import UserError
from clinrisk_cli.settings import Count, Whole, one_of

MONTHS = {"month": 1, "quarter": 3, "half": 6, "year": 12}
HOURS = {"hour": 1, "day": 24}


@dataclass(frozen=True)
class Period:
    """One step of the inputs, and for cost the stretch that is forecast."""

    unit: Annotated[str, one_of(MONTHS | HOURS)]
    length: Count = 1

    @property
    def months(self) -> int:
        if self.unit not in MONTHS:
            raise UserError(
                f"This study counts whole months, so period={self.unit} is too short. "
                f"Choose from: {', '.join(MONTHS)}."
            )
        return MONTHS[self.unit] * self.length

    @property
    def hours(self) -> int | None:
        """None for calendar periods, whose lengths vary."""
        return HOURS[self.unit] * self.length if self.unit in HOURS else None

    def ago(self, steps: int) -> str:
        """In words, the step that is `steps` back: 1 is the latest."""
        unit = "half-year" if self.unit == "half" else self.unit
        if self.length > 1:
            return f"{(steps - 1) * self.length + 1}-{steps * self.length} {unit}s ago"
        return f"{steps} {unit}{'s' if steps > 1 else ''} ago"


@dataclass(frozen=True)
class Cohort:
    min_age: Whole | None = None
    max_age: Whole | None = None
    continuous: bool = False  # covered for more than 2/3 of every period, as in the cost paper
    pharmacy: bool = True  # whether drugs count as cost

    def admits(self, age: np.ndarray) -> np.ndarray:
        """Which ages are in range. An unknown age fails any limit."""
        admitted = np.ones(age.shape, dtype=bool)
        if self.min_age is not None:
            admitted &= age >= self.min_age
        if self.max_age is not None:
            admitted &= age <= self.max_age
        return admitted

    @property
    def limits_age(self) -> bool:
        return self.min_age is not None or self.max_age is not None

    @property
    def ages(self) -> str:
        if self.max_age is not None:
            return f"aged {self.min_age or 0}-{self.max_age}"
        return "any age" if self.min_age is None else f"aged {self.min_age} or over"


@dataclass(frozen=True)
class Design:
    cohort: Cohort
    period: Period
    history: int  # periods of inputs
    gap: int = 0  # months between the inputs and a cost forecast
    as_of: np.datetime64 | None = None  # to score patients at this time, without labels

    @property
    def span(self) -> str:
        """The length of the history, as a SQL interval."""
        if self.period.hours:
            return f"INTERVAL {self.history * self.period.hours} HOUR"
        return f"INTERVAL {self.history * self.period.months} MONTH"
