"""`clinrisk init DIR`: draft a dataset's YAML from its files."""

import json
import re
import shlex
from pathlib import Path

from omegaconf import DictConfig

from clinrisk_cli import pipeline
from clinrisk_cli.commands.config import compose_config
from clinrisk_cli.data import drafting
from clinrisk_cli.data.claims import HeaderAmounts
from clinrisk_cli.data.dataset import Dataset
from clinrisk_cli.errors import UserError
from clinrisk_cli.groups import groups
from clinrisk_cli.store.cache import connect, load_tables, open_cache, writing
from clinrisk_cli.store.cache_folders import scratch
from clinrisk_cli.store.run_directory import claim_folder


def run(cfg: DictConfig) -> None:
    path = Path(cfg.dataset.path).resolve()
    name = re.sub(r"\W+", "_", path.stem)
    target = Path(cfg.out, "dataset.yaml") if cfg.out else Path(f"my_{name}.yaml")
    if target.exists():
        raise UserError(f"{target} exists already. Move it, or name a new folder as out=DIR.")
    text = _draft(cfg, name, path)
    if cfg.out:
        claim_folder(target.parent)
    target.write_text(text, encoding="utf-8")
    problem = _try(cfg, target)

    option = shlex.quote(f"dataset={target}")
    guesses = len(re.findall("# GUESS", target.read_text(encoding="utf-8")))
    print(f"Drafted {target}. Look over its {guesses} lines marked GUESS.")
    if problem:
        print(f"It needs an edit before it reads: {problem}")
    print(f"Then run:\n  clinrisk check {option}\n  clinrisk train study=medicaid_pmpm {option}")


def _dataset(*words: str) -> Dataset:
    return Dataset.from_config(pipeline.plain(compose_config("check", list(words)).dataset))


def _draft(cfg: DictConfig, name: str, path: Path) -> str:
    cache = open_cache(Path(cfg.cache))
    with (
        writing(cache),
        scratch(cache, "reading") as work,
        connect(work, cfg.memory_limit, cfg.threads) as db,
    ):
        for layout in groups()["dataset"]:
            settings = pipeline.plain(
                compose_config("check", [f"dataset={layout}", f"dataset.path={path}"]).dataset
            )
            is_layout = "simulator" not in settings
            if is_layout and drafting.fits(db, Dataset.from_config(settings), work):
                return drafting.layout_yaml(layout, name, path)
        drafts, remarks = drafting.draft_tables(db, path, work)
    if not drafts:
        raise UserError(
            f"Found no table in {path}. {' '.join(remarks[:3])} Each needs a header row with a "
            "patient's id; docs/datasets.md shows how to map other files by hand."
        )
    return drafting.tables_yaml(drafts, remarks, name, path)


def _try(cfg: DictConfig, target: Path) -> UserError | None:
    """Read the data by the draft, adding a guess for the claim types that repeat their amounts."""
    text, amounts = target.read_text(encoding="utf-8"), dict[str, str]()
    limits = {"memory_limit": cfg.memory_limit, "threads": cfg.threads}
    while True:
        try:
            load_tables(_dataset(f"dataset={target}"), cache=Path(cfg.cache), **limits)
        except HeaderAmounts as error:
            amounts |= dict.fromkeys(error.kinds, "header")
            why = "These claims have one amount on all their lines. Say `line` if each was paid it."
            line = f"amounts: {json.dumps(amounts)}  # GUESS"
            target.write_text(f"{text}\n# {why}\n{line}\n", encoding="utf-8")
        except UserError as error:
            return error
        else:
            return None
