import os
import subprocess
import sys

import pytest

from clinrisk_cli import __version__


def clinrisk(*words, **environment):
    command = [sys.executable, "-m", "clinrisk_cli", *words]
    return subprocess.check_output(command, env=os.environ | environment, text=True)


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("clinrisk pre", {"prepare", "predict"}),
        ("clinrisk train study=me", {"study=medicaid_pmpm"}),
        ("clinrisk train -m model=lr,g", {"model=lr,gbm", "model=lr,gru", "model=lr,gru_age"}),
        ("clinrisk train study=outcome model=retain model.wi", {"model.width="}),
    ],
)
def test_the_shell_is_offered_commands_options_and_settings(line, offered, tmp_path):
    asking = {"_ARGCOMPLETE": "1", "COMP_LINE": line, "COMP_POINT": str(len(line))}
    clinrisk(**asking, _ARGCOMPLETE_STDOUT_FILENAME=str(tmp_path / "answer"))
    assert set((tmp_path / "answer").read_text().split()) == offered


def test_version():
    assert clinrisk("--version") == f"clinrisk {__version__}\n"
