"""Where a network trains."""

from typing import Annotated

import torch

from clinrisk_cli.settings import Rule


def _is_here(name: object) -> bool:
    if name in ("auto", "cpu"):  # without waking a GPU's driver
        return True
    cards = torch.cuda.device_count() if torch.cuda.is_available() else 0
    present = {"cuda": cards > 0, "mps": torch.backends.mps.is_available()}
    return present.get(str(name)) or name in [f"cuda:{card}" for card in range(cards)]


Device = Annotated[
    str, Rule("auto, cpu, or a GPU that torch finds on this machine (cuda, cuda:N, mps)", _is_here)
]


def training_device(name: str) -> torch.device:
    """`auto` passes over Apple's GPUs, on which torch lacks some layers before version 2.9."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    return torch.device(name)
