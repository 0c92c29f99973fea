"""The manual's commands work as they are written, and its links lead somewhere."""

import re
import shlex
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from clinrisk_cli import main
from clinrisk_cli.simulation.claims import write_claims
from clinrisk_cli.simulation.dispensing import write_dispensing
from clinrisk_cli.simulation.visits import write_visits

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)
SIMULATORS = {"chronic-risk": write_dispensing, "hospital-choice": write_visits}
PUBLIC = "omop_gibleed", "desynpuf_sample1"


def commands(text):
    lines = re.findall(r"^\s*clinrisk (\w+ .*|\w+)$", text.replace("\\\n", ""), re.M)
    words = (shlex.split(line, comments=True) for line in lines)
    return [one for one in words if one[0] in main.COMMANDS]


def to_run(page):
    blocks = FENCED.findall(page.read_text())
    return commands("\n".join(text for kind, text in blocks if kind == "sh"))


def pages(wanted):
    chosen = [page for page in PAGES if wanted(page)]
    return pytest.mark.parametrize("page", chosen, ids=[page.stem for page in chosen])


@pytest.fixture
def desk(page, tmp_path, monkeypatch, work, request):
    """A working folder with what the page names: simulated extracts, and the page's own files."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLINRISK_CACHE", str(work.cache))
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    text = page.read_text()
    for seed, name in enumerate(("extracts", "july", "other_plan")):
        if name in text:
            SIMULATORS.get(page.stem, write_claims)(tmp_path / name, size=400, seed=seed)
    for name in PUBLIC:
        if f"dataset.path={name}" in text:
            Path(name).symlink_to(request.getfixturevalue("public_data") / name)
    shutil.copytree(ROOT / "docs/examples", "docs/examples")
    Path("in_programme.csv").write_text("patient_id\nM0000001\n")
    for _, block in FENCED.findall(text):
        if named := re.match(r"# (\w+\.(yaml|py))\n", block):
            Path(named[1]).write_text(block)


@pages(to_run)
def test_commands_run(page, desk):
    for words in to_run(page):
        assert main.main(words) == 0, words


@pages(lambda page: commands(page.read_text()) != to_run(page))
def test_long_commands_have_sound_settings(page, monkeypatch):
    configs = []
    monkeypatch.setattr(main, "import_module", lambda _: SimpleNamespace(run=configs.append))
    for words in commands(page.read_text()):
        if words not in to_run(page):
            assert main.main(words) == 0, words
    assert configs


@pages(bool)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
