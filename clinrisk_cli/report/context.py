"""The settings of a report, and all that its sections are written from."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from clinrisk_cli.evaluation.scoring import Fitted
from clinrisk_cli.evaluation.subgroups import Grouping
from clinrisk_cli.features.assembly import Prepared
from clinrisk_cli.report.disclosure import Cleared
from clinrisk_cli.report.figures import Figures
from clinrisk_cli.report.privacy import Privacy
from clinrisk_cli.store.run_directory import Run


@dataclass(frozen=True)
class Settings:
    private: bool
    resamples: int
    outcomes: dict[str, str]
    page: bool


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
