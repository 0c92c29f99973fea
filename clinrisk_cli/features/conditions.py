"""What a patient has had at any earlier time: named conditions and stays."""

import numpy as np

from clinrisk_cli.cohort.matching import EventRule, Events, merged_stays, unreversed, with_codes
from clinrisk_cli.features.history import Block, History
from clinrisk_cli.features.inputs import Feature


def conditions(history: History, *, definitions: dict[str, dict[str, str]]) -> Block:
    """1 for each condition with a code known by the index time. Codes are listed by system."""
    lists = [
        [f"{system}:{code}" for system, codes in by_system.items() for code in str(codes).split()]
        for by_system in definitions.values()
    ]
    known = history.known(with_codes(history.tables, lists, "condition_codes"), ever=True)
    example, condition = history.fetch(
        f"SELECT example_id, matched FROM {known} GROUP BY ALL HAVING sum(sign) > 0"
    )
    had = np.zeros((len(lists), len(history.examples)), dtype=bool)
    had[condition, example] = True
    return Block({Feature(f"had:{name}", name): had[at] for at, name in enumerate(definitions)})


def stays(history: History, *, events: Events) -> Block:
    """The number of stays known by the index time, and the length of an index stay."""
    examples = history.examples
    claims = EventRule.from_config(events, "the stays' events").events(history.tables, "stay_codes")
    standing = unreversed(history.known(claims, ever=True), "example_id")
    known = merged_stays(history.tables, standing, "example_id")
    [example] = history.fetch(f"SELECT example_id FROM {known}")
    static = {Feature("stays", "Admissions so far"): np.bincount(example, minlength=len(examples))}
    if "stay_start" in examples.fields:
        days = (examples.index_time - examples.fields["stay_start"]) / np.timedelta64(1, "D")
        static[Feature("days_since_admission", "Days since this admission")] = days
    return Block(static)
