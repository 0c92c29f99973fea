"""`clinrisk compare`: a leaderboard of any runs, with paired differences."""

from pathlib import Path

from omegaconf import DictConfig

from clinrisk_cli.commands.setup import start_run
from clinrisk_cli.errors import UserError
from clinrisk_cli.evaluation.paired import check_metric
from clinrisk_cli.report.leaderboard import show_leaderboard, write_leaderboard
from clinrisk_cli.store.run_directory import read_manifest

TESTED = "train", "evaluate"


def run(cfg: DictConfig) -> None:
    check_metric(cfg.metric)
    folders, unfinished = {}, {}
    for given in map(Path, cfg.runs.values()):
        if not given.expanduser().is_dir():
            raise UserError(f"{given} is not a folder. Give the folders of runs or of sweeps.")
        for manifest in sorted(given.expanduser().rglob("manifest.json")):
            try:
                facts = read_manifest(name := manifest.parent)
            except UserError as error:
                unfinished[str(name)] = str(error)
                continue
            if facts.get("command") in TESTED and facts["status"] != "done":
                unfinished[str(name)] = "It did not finish."
            elif facts.get("command") in TESTED:
                folders[str(name)] = name.absolute()
    if not folders:
        wanted = "Give the folders of finished runs of `train` or `evaluate`, or of sweeps."
        raise UserError(" ".join([*list(unfinished.values())[:1], wanted]))
    with start_run("compare", cfg) as run:
        table = write_leaderboard(run, folders, cfg.metric, unfinished)
    show_leaderboard(table, run)
