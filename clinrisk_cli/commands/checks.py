"""Every setting of a config, checked before any work."""

import inspect
import re
from typing import Annotated, Any

from clinrisk_cli.binding import bind
from clinrisk_cli.errors import UnknownSetting, UserError, nearest
from clinrisk_cli.settings import BelowOne, Count, Positive, Rule, Whole, check, one_of, whole


def _text(wanted: str, pattern: str) -> Any:
    return Annotated[str, Rule(wanted, lambda text: re.fullmatch(pattern, str(text)))]


_SEED = Annotated[int, whole(0, 2**31 - 1)]
_COST = Positive | dict[str, Positive] | None
_RESAMPLES = Rule(
    "0, or a whole number from 100 to 10,000", lambda x: x == 0 or x in range(100, 10_001)
)
_REFITS = Rule("0, or 2 or more to have a spread", lambda x: x == 0 or whole(2).holds(x))

# The settings that no `_target_` takes as a keyword.
HINTS: dict[str, Any] = {
    "seed": _SEED,
    "threads": Count | None,
    "cache": str,
    "memory_limit": _text("a size such as 4GB or 500MB", r"(?i)\d+\.?\d* ?[KMGT]i?B"),
    "device": _text("auto, cpu, cuda, cuda:N or mps", r"auto|cpu|cuda(:\d+)?|mps"),
    "dataset.size": Count,
    "dataset.seed": _SEED,
    "history": Annotated[int, whole(1, 500)],
    "gap": Whole,
    "max_examples": Annotated[int, whole(100)] | None,
    "batch": Count,
    "costs": _COST | list[_COST],
    "cost_sensitive": bool,
    "calibrate": bool,
    "conditions": dict[str, list[str]],
    "shap.examples": Whole | None,
    "report.page": bool,
    "report.private": bool,
    "report.resamples": Annotated[int, _RESAMPLES],
    "report.outcomes": dict[str, str],
    "search.trials": Count,
    "search.pruning": bool,
    "trust": bool,
    "clear": bool,
    "top": Count | None,
    "reasons": Annotated[int, whole(0, 20)],
    "reasons_for": Count | None,
    "recalibrate": BelowOne,
    "refits": Annotated[int, _REFITS],
}


def check_config(config: dict[str, Any]) -> None:
    """All but the groups of `check_learner`, whose libraries take seconds to load."""
    for key, hint in HINTS.items():
        group, _, last = key.rpartition(".")
        node = config.get(group, {}) if group else config
        check(node, group, dict[str, Any])
        if last in node:
            check(node[last], key, hint)
    if "engine" in config:
        check_keywords(config["engine"], "engine")
    if "inputs" in config:
        _check_study(config)


def _check_study(config: dict[str, Any]) -> None:
    inputs, chosen = config["inputs"], config["features"]["set"]
    if chosen not in list(inputs["sets"]):
        raise UserError(f"This study has no features={chosen}. {nearest('', inputs['sets'])}")
    for group in ("cohort", "period"):
        target = f"clinrisk_cli.cohort.design.{group.title()}"
        check_keywords(config[group], group, target)
    for group in ("target", "split"):
        check_keywords(config[group], group)
    check_keywords(inputs["selection"], "inputs.selection")
    names = Annotated[str, one_of(inputs["blocks"])]
    check(inputs["sets"][chosen], f"inputs.sets.{chosen}", list[names])
    for name in inputs["sets"][chosen]:
        check_keywords(inputs["blocks"][name], f"inputs.blocks.{name}")


def check_learner(config: dict[str, Any]) -> None:
    """This also loads the model's libraries, which a limit on threads must find."""
    for group in ("model", "imputer", "sampler"):
        if check_keywords(config[group], group):
            _ask_scikit_learn(config[group], group)
    for name, extra in config["extras"].items():
        if extra:
            check_keywords(extra, f"extras.{name}")


def check_keywords(node: Any, where: str, target: str | None = None) -> bool:
    """Check a node against the signature of its `_target_`, and say whether it has one."""
    check(node, where, dict[str, Any])
    if not (target := target or node.get("_target_")):
        return False
    known = inspect.signature(bind({"_target_": target}).func).parameters
    for key, value in node.items():
        if key in known:
            check(value, f"{where}.{key}", known[key].annotation)
        elif key != "_target_" and all(one.kind != one.VAR_KEYWORD for one in known.values()):
            raise UnknownSetting(f"{where}.{key}", [f"{where}.{name}" for name in known])
    return True


def _ask_scikit_learn(node: dict[str, Any], where: str) -> None:
    """Its estimators, and imbalanced-learn's, state limits but check them only in `fit`."""
    for key, inner in node.items():
        if isinstance(inner, dict) and "_target_" in inner:
            _ask_scikit_learn(inner, f"{where}.{key}")
    if hasattr((bound := bind(node)).func, "_parameter_constraints"):
        try:
            bound()._validate_params()
        except ValueError as error:
            raise UserError(f"Check {where}: {error}") from error
