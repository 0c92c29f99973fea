"""What the commands that apply a saved model share."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from omegaconf import DictConfig, OmegaConf

from clinrisk_cli import pipeline
from clinrisk_cli.binding import bind
from clinrisk_cli.cohort.design import Design
from clinrisk_cli.cohort.examples import Examples
from clinrisk_cli.cohort.freshness import require_recent_events
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.errors import UserError
from clinrisk_cli.evaluation.drift import Comparison, Drift
from clinrisk_cli.store import saved_model
from clinrisk_cli.store.run_directory import Run
from clinrisk_cli.store.saved_model import SavedModel


def open_model(cfg: DictConfig) -> tuple[SavedModel, DictConfig]:
    """The model, and its own config with this command's settings and dataset in place."""
    saved = saved_model.load(Path(cfg.run), trust=cfg.trust)
    own = pipeline.plain(cfg)
    options = saved.config["options"] | own["options"]
    merged = OmegaConf.create(saved.config | own | {"options": options})
    if "elapsed" in merged.target:
        merged.target.elapsed = merged.dataset.get("elapsed")
    return saved, merged


def patients_to_score(
    cfg: DictConfig, run: Run, saved: SavedModel
) -> tuple[Tables, Examples, Design]:
    """Everyone who can be scored at `as_of`, which by default is the day after the data end."""
    if any(cfg.inputs.blocks[name].get("hindsight") for name in cfg.inputs.sets[cfg.features.set]):
        raise UserError(
            "This model was trained with protocol=paper, on inputs that are known only afterwards, "
            "so it cannot score anyone. Train it with protocol=safe."
        )
    as_of = parse_time(cfg, "as_of")
    dated = not cfg.dataset.get("elapsed")
    # The last months before as_of are still filling up, as they were for every training example.
    if cut := as_of and dated and not cfg.dataset.get("data_end"):
        cfg.dataset.data_end = str((as_of - timedelta(microseconds=1)).date())
    tables = pipeline.read(cfg, run)
    if dated and tables.data_end:
        after = datetime.combine(tables.data_end + timedelta(days=1), datetime.min.time())
        if (as_of := as_of or after) > after:
            raise UserError(f"as_of is past dataset.data_end ({tables.data_end}). Change either.")
        if cut:
            require_recent_events(tables, as_of)
    design = pipeline.design_of(cfg, np.datetime64(as_of or saved.last_index_time, "us"))
    run.record(as_of=str(design.as_of), model_run=cfg.run)
    return tables, pipeline.find_examples(bind(cfg.target), tables, design, run), design


def parse_time(cfg: DictConfig, key: str) -> datetime | None:
    try:
        return datetime.fromisoformat(str(cfg[key])).replace(tzinfo=None) if cfg[key] else None
    except ValueError as error:
        raise UserError(f"{key} must be a date such as 2024-07-01, not '{cfg[key]}'.") from error


def write_comparison(run: Run, saved: SavedModel, comparison: Comparison) -> list[str]:
    """Write how these data differ from the model's own, and return that in sentences."""
    run.write_csv("drift.csv", Drift._fields, comparison.drift())
    run.write_csv("absent_inputs.csv", ["name", "label"], comparison.absent.items())
    run.record(new_code_groups=len(comparison.new_codes), model_simulated=saved.simulated)
    notes = ["The model was trained on simulated data."] * saved.simulated
    if list(run.manifest["claim_types"]) != saved.claim_types:
        types = ", ".join(saved.claim_types)
        notes.append(f"The model's cost includes other claim types than these data: {types}.")
    return notes + comparison.notes()
