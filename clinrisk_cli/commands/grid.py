"""From the words of `train -m` to its own config, and the words of each of its jobs."""

from collections import Counter
from itertools import product
from math import prod
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, Override
from hydra.errors import HydraException
from omegaconf import DictConfig, open_dict

from clinrisk_cli.commands.config import (
    MACHINE,
    compose_config,
    is_verbatim,
    literal,
    split_word,
    top_key,
)
from clinrisk_cli.errors import UnknownSetting, UserError
from clinrisk_cli.groups import groups

MOST_JOBS = 1000
OWN = *MACHINE, "search", "metric"


def compose_sweep(words: list[str], saved: Path | None) -> tuple[str, DictConfig]:
    """The command, `sweep` or `search`, and its config, whose `words` are all of the user's."""
    if saved:
        raise UserError("A sweep starts from a study, not from a saved config. Name a study=.")
    own = [word for word in words if top_key(word) in OWN]
    if any(interval_of(word) or top_key(word) == "search" for word in words):
        own.insert(0, "search=ranges")
    cfg = compose_config("sweep", own)
    with open_dict(cfg):
        cfg.words = list(map(literal, words))
        studies = [word for word in words if word.startswith("study=")]
        cfg.options.study = Path(values_of(studies[-1])[0]).stem if studies else "sweep"
    return "search" if "search" in cfg else "sweep", cfg


def job_words(cfg: DictConfig) -> list[str]:
    return [word for word in cfg.words if top_key(word) not in OWN]


def interval_of(word: str) -> IntervalSweep | None:
    value = (sweep := _sweep_of(word)) and sweep.value()
    return value if isinstance(value, IntervalSweep) else None


def _sweep_of(word: str) -> Override | None:
    """Hydra's reading of a word that gives several values or a range."""
    key, text = split_word(word)
    if _is_name(key, text):
        return None
    try:
        parsed = OverridesParser.create().parse_override(f"key={text}")
    except HydraException as error:
        raise UserError(f"Cannot read {word}: {str(error).splitlines()[0]}") from error
    return parsed if parsed.is_sweep_override() else None


def values_of(word: str) -> list[str]:
    """Each value that a word gives, as it would be typed alone."""
    key, text = split_word(word)
    if sweep := _sweep_of(word):
        return list(sweep.sweep_string_iterator())
    whole = not _is_name(key, text) or text[:1] in "'\"" or Path(text).expanduser().exists()
    return [text] if whole else text.split(",")


def combinations(words: list[str]) -> list[tuple[list[str], list[str]]]:
    """Each job's words, and those among them that vary.

    A setting goes to the jobs that have it, so `model=lr,gbm model.trees=50,100` is three jobs.
    """
    choices = [[f"{split_word(w)[0]}={value}" for value in values_of(w)] for w in words]
    if not 0 < (count := prod(map(len, choices))) <= MOST_JOBS:
        raise UserError(f"That makes {count:,} jobs. A sweep takes from 1 to {MOST_JOBS:,}.")
    varying = {word for choice in choices if len(choice) > 1 for word in choice}
    jobs, unknown = {}, Counter[str]()
    for chosen in map(list, product(*choices)):
        while True:
            try:
                compose_config("train", chosen)
                break
            except UnknownSetting as error:
                unknown[error.key] += 1
                if unknown[error.key] == count or error.key not in dict(map(split_word, chosen)):
                    raise
                chosen = [word for word in chosen if split_word(word)[0] != error.key]
        jobs[tuple(chosen)] = chosen, [word for word in chosen if word in varying]
    return list(jobs.values())


def _is_name(key: str, text: str) -> bool:
    """An option or a path, in which Hydra's grammar would trip over ordinary characters."""
    return is_verbatim(key, text) or (key in groups() and not text.startswith("choice("))
