"""`clinrisk simulate`: write a study's stand-in data as files in the plain layout."""

from hydra.utils import get_method
from omegaconf import DictConfig

from clinrisk_cli.commands.setup import start_run
from clinrisk_cli.errors import UserError


def run(cfg: DictConfig) -> None:
    if "simulator" not in cfg.dataset:
        raise UserError(f"dataset={cfg.options.dataset} is not simulated. Leave out dataset=.")
    with start_run("simulate", cfg) as run, run.stage("simulate"):
        run.record(simulated=True)
        get_method(cfg.dataset.simulator)(run.folder, size=cfg.dataset.size, seed=cfg.dataset.seed)
    print(f"Simulated data for {cfg.dataset.size:,} patients: {run.folder}")
