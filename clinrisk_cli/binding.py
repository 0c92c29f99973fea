"""From a config with a `_target_` to the thing that it names."""

import inspect
from functools import partial
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate

from clinrisk_cli.errors import UserError


def bind(config: Any) -> partial[Any]:
    """The `_target_`, with the config's other keys as its keywords."""
    try:
        bound = instantiate(config, _partial_=True, _convert_="all")
        inspect.signature(bound.func).bind_partial(**bound.keywords)
    except (InstantiationException, TypeError, AttributeError) as error:
        cause = " ".join(str(error.__cause__ or error).split())
        raise UserError(f"Cannot use _target_ {config.get('_target_')}: {cause}") from error
    return bound


def build(config: Any, **more: Any) -> Any:
    """What the `_target_` returns, or None for an option such as `sampler=none`."""
    return bind(config)(**more) if config["_target_"] else None
