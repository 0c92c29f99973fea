"""Everything that a paper declares, answered from the files of its jobs."""

from typing import Any, NamedTuple

from clinrisk_cli.reproduction.claims import UNKNOWN, Verdict, judge
from clinrisk_cli.reproduction.exhibits import Exhibit
from clinrisk_cli.reproduction.results import Lacking, Results, with_views

LACKING = "These data do not hold what it needs."
FAILED = "Its jobs failed: see jobs.csv."


class Missing(NamedTuple):
    name: str
    title: str
    reason: str  # fit to pass on
    failure: str = ""  # a job's message, which can quote a path or a row


class Findings(NamedTuple):
    exhibits: list[Exhibit]
    missing: list[Missing]
    verdicts: list[Verdict]


def find(paper: dict[str, Any], results: Results, failures: dict[str, str]) -> Findings:
    """`failures` has a message for each set of jobs in which one failed."""
    found = Findings([], [], [])

    def ask(sql: str) -> tuple[Any, str]:
        """The rows, or None, and the failure of any job behind them."""
        sql = with_views(sql, paper["views"])
        failure = next((failures[f] for f, _ in results.sources(sql) if f in failures), "")
        try:
            return results.query(sql), failure
        except Lacking:
            return None, failure

    for name, entry in paper["exhibits"].items():
        declared = dict(entry)
        reason = declared.pop("lacking", LACKING)
        rows, failure = ask(declared.pop("query"))
        if rows is None or rows["value"].isna().all():
            found.missing.append(
                Missing(name, declared["title"], FAILED if failure else reason, failure)
            )
            continue
        if failure:
            declared["note"] = f"{declared.get('note', '')} Some of its jobs failed.".strip()
        found.exhibits.append(Exhibit.of(name, rows, **declared))
    for entry in paper["claims"]:
        rows, failure = ask(entry["query"])
        found.verdicts.append(
            Verdict(entry["claim"], UNKNOWN, entry["test"], FAILED if failure else LACKING)
            if rows is None
            else judge(entry["claim"], entry["test"], rows, complete=not failure)
        )
    return found
