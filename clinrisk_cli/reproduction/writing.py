"""The files of a reproduction: `tables/`, `figures/`, `claims.csv` and `report.html`."""

from datetime import date
from typing import Any

from clinrisk_cli.report.figures import WITHHELD
from clinrisk_cli.report.page import Parts, Section, Table, embedded, write_page
from clinrisk_cli.report.privacy import STEP
from clinrisk_cli.reproduction import drawing
from clinrisk_cli.reproduction.claims import RULE
from clinrisk_cli.reproduction.exhibits import Exhibit, markdown
from clinrisk_cli.reproduction.findings import Findings
from clinrisk_cli.store.run_directory import Run

SIMULATED = "These data are simulated. They show that the pipeline works, and test no claim."
ROUNDED = (
    f"Counts are rounded down to a multiple of {STEP}. A figure that rests on 10 patients or "
    "fewer is left out, as is whatever shows one patient. The run's files have them all."
)


def write_files(run: Run, found: Findings) -> None:
    caption = f"Data: {_source(run)}."
    for exhibit in found.exhibits:
        path = f"{'figures' if exhibit.draw else 'tables'}/{exhibit.name}"
        run.write_frame(f"{path}.csv", exhibit.numbers().assign(data=_source(run)))
        if exhibit.draw:
            panels = drawing.panels_of(exhibit)
            words = exhibit.heading, f"{exhibit.note} {caption}"
            drawing.draw(run / f"{path}.png", exhibit, panels, *words)
        else:
            (run / f"{path}.md").write_text(markdown(exhibit.table(), caption), encoding="utf-8")
    header = ["claim", "verdict", "test", "evidence", "data"]
    run.write_csv("claims.csv", header, [(*row[:4], _source(run)) for row in found.verdicts])
    run.write_csv("missing.csv", ["name", "title", "reason", "failure"], found.missing)


def write_report(
    run: Run, found: Findings, paper: dict[str, Any], notes: list[str], private: bool
) -> None:
    """`notes` are shown as they are, so they must hold no count, path or patient."""
    claims: list[list[str]] = []
    for claim, verdict, test, evidence, safe in found.verdicts:
        claims += [[claim], [verdict, test, evidence if safe or not private else WITHHELD]]
    missing = [[name.replace("_", " "), title, reason] for name, title, reason, _ in found.missing]
    summary: Parts = [
        paper["about"],
        f"Data: {_source(run)}.",
        *notes,
        *[ROUNDED] * private,
        Table("What these data cannot give", ["Item", "Title", "Reason"], missing, words=3),
    ]
    checklist = Table("The checklist", ["Verdict", "Test", "Evidence"], claims, RULE, words=3)
    write_page(
        run / "report.html",
        title=paper["title"],
        subtitle=f"A clinrisk reproduction of {date.today()}",
        warnings=[SIMULATED] * run.manifest["simulated"],
        sections=[
            Section("Summary", summary),
            Section("Claims", [checklist]),
            *(_section(exhibit, f"Data: {_source(run)}.", private) for exhibit in found.exhibits),
        ],
        footer="This page names no patient. The other files of its run do: keep them private.",
    )


def _source(run: Run) -> str:
    """With the profile, since a table can be passed on alone."""
    return f"{run.source}; {run.manifest['options']['profile']} profile"


def _section(exhibit: Exhibit, caption: str, private: bool) -> Section:
    shown = exhibit.shareable() if private else exhibit
    if shown.rows["value"].isna().all():
        return Section(exhibit.heading, ["Withheld from this page. It is in the run's folder."])
    note = exhibit.note
    if shown.rows["value"].count() < exhibit.rows["value"].count():
        note += " Some figures are withheld."
    if not exhibit.draw:
        return Section(exhibit.heading, [shown.table(private)._replace(title=caption, note=note)])
    pictures = [
        embedded(title or exhibit.title, drawing.draw, shown, {"": rows}, title, caption)
        for title, rows in drawing.panels_of(shown).items()
    ]
    return Section(exhibit.heading, [pictures, note])
