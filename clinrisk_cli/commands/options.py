"""The options that a command line chooses, composed by Hydra with their presets."""

import re
from copy import deepcopy
from functools import cache
from hashlib import sha256
from pathlib import Path

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from omegaconf import DictConfig, OmegaConf, open_dict

from clinrisk_cli.errors import UserError, nearest
from clinrisk_cli.groups import CONF, PRESETS, groups

# A preset is named after two options, and applies when both are chosen. Later ones win.
PRESET_PAIRS = (
    ("study", "dataset"),
    ("study", "model"),
    ("study", "protocol"),
    ("model", "protocol"),
)
OWN = "own_[0-9a-f]+_"  # starts the name under which a user's file is registered
STUDY_COMMANDS = "train", "prepare", "describe", "simulate"

OmegaConf.register_new_resolver(
    "if_paper",
    lambda paper, safe, _root_: paper if _root_.get("protocol") == "paper" else safe,
    replace=True,
)


def compose_options(command: str, choices: dict[str, str]) -> DictConfig:
    overrides = [f"{group}={_option(group, name, Path())}" for group, name in choices.items()]
    if "study" not in choices and command in STUDY_COMMANDS:
        raise UserError(f"Name a study, as study=NAME. {nearest('', groups()['study'])}")
    cfg = _compose(command, *overrides)
    presets = [f"{cfg.options.get(one)}_{cfg.options.get(other)}" for one, other in PRESET_PAIRS]
    if presets := [name for name in presets if (CONF / PRESETS / f"{name}.yaml").exists()]:
        cfg = _compose(command, *overrides, f"+{PRESETS}=[{','.join(presets)}]")
    cfg = deepcopy(cfg)
    cfg.options = {group: re.sub(f"^{OWN}", "", name) for group, name in cfg.options.items()}
    return cfg


@cache  # the jobs of a sweep share most of their options
def _compose(command: str, *overrides: str) -> DictConfig:
    """The config, with the option that it took from each group in `options`."""
    with initialize_config_dir(str(CONF), version_base="1.3"):
        cfg = compose(command, list(overrides), return_hydra_config=True)
    with open_dict(cfg):
        chosen = cfg.pop("hydra").runtime.choices
        cfg.options = {group: chosen[group] for group in groups() if chosen.get(group)}
    return cfg


def _option(group: str, name: str, folder: Path) -> str:
    """Hydra's name for an option. The user's own file, by path or in `folder`, comes first."""
    given = folder / Path(name).expanduser()
    places = [folder / place / f"{name}.yaml" for place in ("", group, f"conf/{group}")]
    for file in [given] if given.suffix in (".yaml", ".yml") else places:
        if file.is_file() and CONF not in file.resolve().parents:
            return _adopt(group, file)
    if name not in groups()[group]:
        raise UserError(f"There is no {group} '{name}'. {nearest(name, groups()[group])}")
    return name


def _adopt(group: str, file: Path) -> str:
    """Register a user's YAML under a name of its own, so that it can build on a built-in's."""
    node = read_yaml(file)
    for entry in node.get("defaults", []):
        for key, name in entry.items() if isinstance(entry, DictConfig) else ():
            chosen = str(key).rpartition("/")[2].removeprefix("override ")
            if chosen in groups() and chosen != group and isinstance(name, str):
                entry[key] = _option(chosen, name, file.parent)
    content = sha256(OmegaConf.to_yaml(node).encode()).hexdigest()[:12]
    name = f"own_{content}_" + re.sub("[^A-Za-z0-9]", "_", file.stem)
    package = "_global_" if group == "study" else None
    ConfigStore.instance().store(name, node, group, package)
    return name


def read_yaml(file: Path) -> DictConfig:
    try:
        node = OmegaConf.create(file.read_text(encoding="utf-8-sig"))
    except (yaml.YAMLError, UnicodeError, AssertionError) as error:
        raise UserError(f"{file} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(node, DictConfig):
        raise UserError(f"{file} should hold `key: value` lines.")
    return node
