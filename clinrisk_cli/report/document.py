"""`report.html`: one page that stands alone and is safe to pass on."""

from datetime import date

from clinrisk_cli.report import cohort_sections, result_sections, summary, tripod
from clinrisk_cli.report.context import Context
from clinrisk_cli.report.page import write_page


def write_report(context: Context, notes: list[str]) -> None:
    """`notes` are shown as they are, so they must hold no count, path or patient."""
    options = context.config["options"]
    write_page(
        context.run / "report.html",
        title=f"{options['study']}: {context.model} for {options['target']}",
        subtitle=f"A clinrisk report of {date.today()}",
        warnings=summary.warnings(context),
        sections=[
            summary.summary(context, notes),
            cohort_sections.flow(context),
            cohort_sections.characteristics(context),
            cohort_sections.quality(context),
            result_sections.results(context),
            result_sections.subgroups(context),
            result_sections.explanations(context),
            tripod.checklist(context),
        ],
        footer="This page names no patient. The other files of its run do: keep them private.",
    )
