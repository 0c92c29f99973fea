"""A predictor as JSON and safetensors. Opening one runs no code but clinrisk's own."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from safetensors.numpy import load_file, save_file

from clinrisk_cli.binding import build
from clinrisk_cli.errors import UserError
from clinrisk_cli.features.inputs import Columns, Feature
from clinrisk_cli.groups import CONF
from clinrisk_cli.models.calibration import Calibration
from clinrisk_cli.models.fitting import build_model
from clinrisk_cli.models.predictor import Predictor
from clinrisk_cli.store.run_directory import FORMAT_VERSION

OPTIONS = "model", "imputer"


def save(predictor: Predictor, config: dict[str, Any], folder: Path) -> None:
    """`config` is the run's own, resolved."""
    folder.mkdir()
    description = {
        "format_version": FORMAT_VERSION,
        **{key: config[key] for key in (*OPTIONS, "seed")},
        "classes": predictor.classes,
        "costs": predictor.costs.tolist(),
        "calibration": predictor.calibration._asdict(),
        "columns": vars(predictor.columns),
    }
    (folder / "model.json").write_text(json.dumps(description, indent=1), encoding="utf-8")
    for name, part in zip(OPTIONS, (predictor.model, predictor.imputer), strict=True):
        if part is not None:
            state = {key: np.asarray(array, order="C") for key, array in part.state().items()}
            save_file(state, folder / f"{name}.safetensors")


def load(folder: Path, *, trust: bool = False) -> Predictor:
    """With `trust`, the model may be a user's own estimator, whose code is then imported."""
    saved = json.loads((folder / "model.json").read_text(encoding="utf-8"))
    if saved["format_version"] > FORMAT_VERSION:
        raise UserError(f"{folder} was saved by a newer clinrisk. Upgrade to open it.")
    for text in _texts([saved[name] for name in OPTIONS]):
        if not trust and ("${" in text or ("." in text and text not in _own_targets())):
            raise UserError(f"{folder} names {text}, which is not one of clinrisk's own models.")
    model = build_model(saved["model"], len(saved["classes"]), saved["seed"])
    imputer = build(saved["imputer"], seed=saved["seed"])
    steps = tuple(saved["columns"].pop("steps"))
    features = {part: tuple(map(Feature._make, rows)) for part, rows in saved["columns"].items()}
    return Predictor(
        Columns(steps=steps, **features),
        model.restore(load_file(folder / "model.safetensors")),
        tuple(saved["classes"]),
        np.array(saved["costs"]),
        imputer and imputer.restore(load_file(folder / "imputer.safetensors")),
        Calibration(**saved["calibration"]),
    )


def _texts(node: Any) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, dict | list):
        for inner in node.values() if isinstance(node, dict) else node:
            yield from _texts(inner)


def _own_targets() -> set[str]:
    files = [file for name in OPTIONS for file in (CONF / name).glob("*.yaml")]
    return {yaml.safe_load(file.read_text(encoding="utf-8")).get("_target_") for file in files}
