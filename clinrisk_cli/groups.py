"""Where the built-in configs are, and which options they offer."""

from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries conf/ inside the package; a checkout has it beside the package.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
PRESETS = "preset"


@cache
def groups() -> dict[str, list[str]]:
    return {
        folder.name: sorted(option.stem for option in folder.glob("[!_]*.yaml"))
        for folder in sorted(CONF.iterdir())
        if folder.is_dir() and folder.name != PRESETS
    }
