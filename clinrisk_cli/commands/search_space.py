"""What a search may vary: a ready space of `conf/search/`, and the command line's ranges."""

from typing import Any, NamedTuple

from omegaconf import DictConfig, OmegaConf
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from clinrisk_cli import pipeline
from clinrisk_cli.commands.config import compose_config, flattened, split_word
from clinrisk_cli.commands.grid import interval_of, job_words, values_of
from clinrisk_cli.errors import UserError


class Space(NamedTuple):
    fixed: list[str]  # the words that every trial shares
    ranges: dict[str, BaseDistribution]
    corner: dict[str, Any]  # one point of it

    def words(self, values: dict[str, Any]) -> list[str]:
        return self.fixed + [f"{key}={value}" for key, value in values.items()]


def space_of(cfg: DictConfig) -> Space:
    """The command line wins over the file, so a single value there takes a setting out."""
    ready = {"model": cfg.search.model} if cfg.search.model else {}
    spaces = flattened(pipeline.plain(cfg.search.space))
    ready |= {key: text for key, text in spaces if not isinstance(text, dict)}
    fixed, spans, choices = [], {}, {}
    for key, text in (ready | dict(map(split_word, job_words(cfg)))).items():
        if span := interval_of(word := f"{key}={text}"):
            spans[key] = span
        elif len(values := values_of(word)) > 1:
            choices[key] = values
        else:
            fixed += [f"{key}={value}" for value in values]
    if not spans and not choices:
        raise UserError("There is nothing to search. Give search=MODEL, or a range such as a,b,c.")
    first = {key: values[0] for key, values in choices.items()}
    space = Space(fixed, {key: CategoricalDistribution(v) for key, v in choices.items()}, first)
    for key, span in spans.items():
        low, high = span.start or 0, span.end or 0
        whole = low % 1 == high % 1 == 0 and not _takes_fractions(space, key, low)
        kind: Any = IntDistribution if whole else FloatDistribution
        try:
            space.ranges[key] = between = kind(low, high, log="log" in span.tags)
        except ValueError as error:
            raise UserError(f"Cannot search that range of {key}: {error}") from error
        first[key] = between.low
    compose_config("train", space.words(first))
    return space


def _takes_fractions(space: Space, key: str, low: float) -> bool:
    """Whether a setting is other than a whole number, by its default or else by its check."""
    default = OmegaConf.select(compose_config("train", space.words(space.corner)), key)
    if default is not None:
        return type(default) is not int
    try:
        compose_config("train", space.words(space.corner | {key: low + 0.5}))
    except UserError:
        return False
    return True
