"""The settings of a report, and all that its sections are written from."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from clinrisk_cli.errors import UserError
from clinrisk_cli.evaluation.scoring import Fitted
from clinrisk_cli.evaluation.subgroups import Grouping
from clinrisk_cli.features.assembly import Prepared
from clinrisk_cli.report.disclosure import Cleared
from clinrisk_cli.report.figures import Figures
from clinrisk_cli.report.privacy import Privacy
from clinrisk_cli.store.run_directory import Run

RESAMPLES = range(100, 10_001)


@dataclass(frozen=True)
class Settings:
    private: bool
    resamples: int
    outcomes: dict[str, str]
    page: bool

    def __post_init__(self) -> None:
        if not isinstance(self.private, bool):
            raise UserError(f"report.private must be true or false, not '{self.private}'.")
        if not isinstance(self.resamples, int) or (
            self.resamples and self.resamples not in RESAMPLES
        ):
            raise UserError(
                f"report.resamples must be 0, or a whole number from {RESAMPLES[0]} to "
                f"{RESAMPLES[-1]:,}, not '{self.resamples}'."
            )


class Context(NamedTuple):
    run: Run
    data: Prepared
    fitted: Fitted
    config: dict[str, Any]
    groupings: list[Grouping]
    importance: pd.Series  # by input, largest first
    privacy: Privacy
    cleared: Cleared
    figures: Figures  # of what is cleared

    @property
    def model(self) -> str:
        return self.figures.models[0]
