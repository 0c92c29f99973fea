"""All that scoring needs, as JSON and safetensors. Opening it runs no code but clinrisk's own."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from clinrisk_cli.binding import build
from clinrisk_cli.cohort.holding import TRAIN, VALIDATION
from clinrisk_cli.errors import UserError
from clinrisk_cli.evaluation.drift import moments
from clinrisk_cli.evaluation.prediction_interval import PredictionInterval
from clinrisk_cli.evaluation.scoring import Fitted
from clinrisk_cli.explanation.shap_values import sample
from clinrisk_cli.features.assembly import Prepared
from clinrisk_cli.features.inputs import Columns, Feature
from clinrisk_cli.groups import CONF
from clinrisk_cli.models.calibration import Calibration
from clinrisk_cli.models.fitting import BASELINE_MODEL, build_model
from clinrisk_cli.models.predictor import Predictor
from clinrisk_cli.store.run_directory import FORMAT_VERSION, Run, read_manifest, read_stored

REFERENCE_ROWS = 100_000
IMPORTED = "_target_", "simulator"  # the keys of a config that name code


@dataclass(frozen=True)
class SavedModel:
    predictor: Predictor
    baseline: Predictor
    reference: np.ndarray  # the moments of the training inputs, to find drift by
    interval: PredictionInterval | None
    config: dict[str, Any]  # the run's own, resolved
    severity: list[float]  # of each class: patients rank by its expected value
    last_index_time: str  # of the examples that it learned from
    last_label_time: str
    simulated: bool
    claim_types: list[str]  # that its cost includes
    inputs: dict[str, str]  # the hash of each file that it learned from


_PLAIN = [field.name for field in fields(SavedModel)][4:]


def gather(
    data: Prepared, fitted: Fitted, baseline: Predictor, config: dict[str, Any], run: Run
) -> SavedModel:
    examples, roles = data.examples, data.folds[-1].roles
    learned = (roles == TRAIN) | (roles == VALIDATION)
    sampled = sample(np.flatnonzero(learned), REFERENCE_ROWS, config["seed"])
    return SavedModel(
        fitted.predictor,
        baseline,
        moments(data.inputs[sampled], fitted.predictor.columns),
        config=config | {"out": None},
        severity=list(examples.severity or (int(k > 0) for k in range(len(examples.classes)))),
        interval=fitted.interval(examples),
        last_index_time=str(examples.index_time[learned].max()),
        last_label_time=str(examples.label_time[learned].max()),
        simulated=run.manifest["simulated"],
        claim_types=list(examples.claim_types),
        inputs=run.manifest["inputs"],
    )


def save(saved: SavedModel, folder: Path) -> None:
    folder.mkdir()
    arrays = {"reference": saved.reference}
    description = {"format_version": FORMAT_VERSION} | {key: getattr(saved, key) for key in _PLAIN}
    description["interval"] = saved.interval and saved.interval.to_json()
    for name, predictor in (("predictor", saved.predictor), ("baseline", saved.baseline)):
        description[name] = {
            "classes": predictor.classes,
            "costs": predictor.costs.tolist(),
            "calibration": predictor.calibration._asdict(),
            "columns": vars(predictor.columns),
        }
        for part, fitted in (("model", predictor.model), ("imputer", predictor.imputer)):
            state = {} if fitted is None else fitted.state()
            arrays |= {f"{name}/{part}/{key}": array for key, array in state.items()}
    tensors = safetensors.numpy.save({key: np.array(a, order="C") for key, a in arrays.items()})
    (folder / "model.safetensors").write_bytes(tensors)
    (folder / "model.json").write_text(json.dumps(description, indent=1), encoding="utf-8")


def describe(run: Path, *, trust: bool = False) -> tuple[Path, dict[str, Any]]:
    """The model folder of `run`, which may be that folder itself, and its checked description."""
    folder = run if (run / "model.json").is_file() else run / "model"
    if read_manifest(folder.parent).get("status", "done") != "done":
        raise UserError(f"The run in {folder.parent} did not finish. Train again.")
    if not (folder / "model.json").is_file():
        raise UserError(f"{run} holds no saved model. Give run= a folder that `train` wrote.")
    description = read_stored(folder / "model.json")
    if not trust and (foreign := set(_imports(description["config"])) - _own_imports()):
        raise UserError(
            f"Opening {folder} would run {min(foreign)}, which is not clinrisk's own code. "
            "If you trust where the model came from, add trust=true."
        )
    return folder, description


def load(run: Path, *, trust: bool = False) -> SavedModel:
    folder, description = describe(run, trust=trust)
    try:
        arrays = safetensors.numpy.load_file(folder / "model.safetensors")
    except safetensors.SafetensorError as error:
        raise UserError(f"{folder / 'model.safetensors'} is damaged. Copy it anew.") from error
    config = description["config"]

    def predictor(name: str, model: Any, imputer: Any) -> Predictor:
        def state(part: str) -> dict[str, np.ndarray]:
            prefix = f"{name}/{part}/"
            return {k.removeprefix(prefix): a for k, a in arrays.items() if k.startswith(prefix)}

        own = description[name]
        steps = tuple(own["columns"].pop("steps"))
        features = {part: tuple(map(Feature._make, rows)) for part, rows in own["columns"].items()}
        return Predictor(
            Columns(steps=steps, **features),
            build_model(model, len(own["classes"]), config["seed"]).restore(state("model")),
            tuple(own["classes"]),
            np.array(own["costs"]),
            imputer and imputer.restore(state("imputer")),
            Calibration(**own["calibration"]),
        )

    return SavedModel(
        predictor("predictor", config["model"], build(config["imputer"], seed=config["seed"])),
        predictor("baseline", BASELINE_MODEL, None),
        arrays["reference"],
        description["interval"] and PredictionInterval.from_json(description["interval"]),
        **{key: description[key] for key in _PLAIN},
    )


def _imports(node: Any, key: str = "") -> Iterator[str]:
    """What a config would import. An interpolation could stand for anything, so it counts too."""
    if isinstance(node, dict):
        for inner_key, inner in node.items():
            yield from _imports(inner, inner_key)
    elif isinstance(node, list):
        for inner in node:
            yield from _imports(inner, key)
    elif isinstance(node, str) and (key in IMPORTED or "${" in node):
        yield node


def _own_imports() -> set[str]:
    text = "\n".join(file.read_text(encoding="utf-8") for file in CONF.rglob("*.yaml"))
    return set(re.findall(rf"(?:{'|'.join(IMPORTED)}): ([\w.]+)", text))
