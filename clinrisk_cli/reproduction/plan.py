"""From a paper's sets of jobs to the command line of each."""

from itertools import product
from typing import Any, NamedTuple

from clinrisk_cli.errors import UserError


class Planned(NamedTuple):
    name: str
    family: str  # the set of jobs that it belongs to
    varied: dict[str, str]  # what tells it from the others of that set
    command: str
    words: list[str]


def plan(
    families: dict[str, dict[str, Any]],
    profile: dict[str, str],
    given: list[str],
    *,
    paper: str,
    seed: int,
) -> list[Planned]:
    """A job for each combination in `over`, and for each of its `trials`.

    `profile` adds words to the training jobs that have a certain word. The user's come last.
    """
    jobs = []
    for family, declared in families.items():
        over, command = dict(declared.get("over", {})), declared.get("command", "train")
        own = declared.get("words", "").split()
        labels = "all", f"paper={paper}", f"jobs={paper}/{family}"
        _refuse_clashes(given, {*over, *(word.partition("=")[0] for word in own)})
        if (trials := declared.get("trials", 1)) < 1:
            raise UserError(f"The jobs '{family}' need 1 trial or more, not {trials}.")
        if "trials" in declared:
            over["seed"] = range(seed, seed + trials)
        for values in product(*over.values()):
            varied = dict(zip(over, map(str, values), strict=True))
            words = [*own, *(f"{key}={value}" for key, value in varied.items())]
            tags = {*labels, *words} if command == "train" else ()
            added = [word for tag in profile if tag in tags for word in profile[tag].split()]
            last = dict(word.split("=", 1) for word in (*added, *given, *words))
            name = "_".join([family, *varied.values()])
            jobs.append(
                Planned(name, family, varied, command, [f"{k}={v}" for k, v in last.items()])
            )
    return jobs


def _refuse_clashes(given: list[str], fixed: set[str]) -> None:
    """A table whose jobs were changed under it would bear the wrong labels."""
    for word in given:
        key = word.partition("=")[0].lstrip("+")
        if key in fixed or key.startswith("model."):
            raise UserError(
                f"The paper's tables set {key.partition('.')[0]} themselves: leave out {key}=. "
                "For other model settings, give a YAML of your own as profile=."
            )
