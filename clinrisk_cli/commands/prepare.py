"""`clinrisk prepare`: the pipeline as far as the model's inputs."""

from omegaconf import DictConfig
from threadpoolctl import threadpool_limits

from clinrisk_cli import pipeline
from clinrisk_cli.cohort.holding import ROLES
from clinrisk_cli.commands.setup import start_run
from clinrisk_cli.report import terminal
from clinrisk_cli.store.example_files import write_inputs


def run(cfg: DictConfig) -> None:
    with (
        start_run("prepare", cfg) as run,
        threadpool_limits(cfg.threads),
        pipeline.engine_of(cfg) as engine,
    ):
        data = pipeline.prepare(cfg, run, engine)
        with run.stage("write"):
            write_inputs(run, data, pipeline.shards_of(cfg).spill(data.tables))
    roles, columns = data.folds[-1]
    terminal.show(
        f"{cfg.options.study}: {len(columns.flat()):,} inputs an example",
        ["split", "examples"],
        [(name, int((roles == role).sum())) for role, name in ROLES.items()],
        f"Data: {run.source}.",
        f"Run: {run.folder}",
    )
