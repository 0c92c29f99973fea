"""`clinrisk describe`: what members cost, and how far that persists."""

from omegaconf import DictConfig

from clinrisk_cli import pipeline
from clinrisk_cli.cohort.design import MONTHS, Cohort, Period
from clinrisk_cli.cohort.members import claim_types
from clinrisk_cli.commands.setup import start_run
from clinrisk_cli.evaluation import persistence
from clinrisk_cli.report import plots, terminal


def run(cfg: DictConfig) -> None:
    cohort, period = Cohort(**cfg.cohort), Period(**cfg.period)
    lengths = sorted({*MONTHS.values(), period.months})
    with start_run("describe", cfg) as run:
        tables = pipeline.read(cfg, run)
        run.record(claim_types=claim_types(tables, cohort.pharmacy))
        with run.stage("describe"):
            panels = {
                months: persistence.panel(
                    tables, cohort, period if months == period.months else Period("month", months)
                )
                for months in lengths
            }
            chosen = panels[period.months]
            members = persistence.member_periods(tables, chosen)
            members.to_parquet(run / "member_periods.parquet", index=False)
            cohorts = persistence.condition_cohorts(tables, pipeline.plain(cfg.conditions))
            pairs = persistence.period_pairs(list(panels.values()), cohorts)
            run.write_frame("period_pairs.csv", pairs)
            run.write_frame("persistence.csv", table := persistence.persistence(pairs))
            cells = persistence.percentile_cells(list(panels.values()), cohorts)
            run.write_frame("percentile_cells.csv", cells)
            years = persistence.yearly_totals(panels[1])
            run.write_frame("years.csv", years)
        everyone = table[table["cohort"] == "all"].drop(columns="cohort")
        if len(everyone):
            plots.persistence(run / "persistence.png", everyone, run.source)
        if len(chosen.starts) > 1 and len((pair := chosen.ranked(-2, -1, cohorts["all"]))[0]):
            plots.percentile_density(run / "percentiles.png", pair[0], pair[1], run.source)
    terminal.show(
        f"Members, {cohort.ages}", years.columns, years.astype(str).itertuples(index=False)
    )
    terminal.show(
        "Persistence of cost",
        everyone.columns,
        everyone.itertuples(index=False),
        f"Data: {run.source}.",
        f"Run: {run.folder}",
    )
