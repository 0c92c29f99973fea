"""files -> tables -> examples -> split -> inputs -> impute, sample -> fit -> calibrate -> predict"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from hydra.utils import get_method
from omegaconf import DictConfig, OmegaConf

from clinrisk_cli.binding import bind, build
from clinrisk_cli.cohort.design import Cohort, Design, Period
from clinrisk_cli.cohort.examples import Remaining
from clinrisk_cli.cohort.holding import ROLES, TRAIN, VALIDATION, check_folds
from clinrisk_cli.data.dataset import Dataset
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.errors import UserError, nearest
from clinrisk_cli.features.assembly import Fold, Prepared, build_inputs
from clinrisk_cli.features.history import History
from clinrisk_cli.progress import working
from clinrisk_cli.store.cache import load_tables
from clinrisk_cli.store.run_directory import Run
from clinrisk_cli.store.simulated import simulated_files

if TYPE_CHECKING:
    from clinrisk_cli.evaluation.scoring import Fitted


def read(cfg: DictConfig, run: Run) -> Tables:
    settings, cache = plain(cfg.dataset), Path(cfg.cache)
    if "simulator" in settings:
        simulator, size, seed = (settings.pop(key) for key in ("simulator", "size", "seed"))
        with run.stage("simulate"):
            settings["path"] = settings["path"] or simulated_files(
                get_method(simulator), size, seed, cache
            )
    with run.stage("tables"):
        dataset = Dataset.from_config(settings)
        limits = {"memory_limit": cfg.memory_limit, "threads": cfg.threads}
        tables, fingerprints = load_tables(dataset, cache=cache, **limits)
    run.record(dataset=dataset.name, simulated=dataset.simulated, inputs=fingerprints)
    run.record(data_start=tables.data_start, data_end=tables.data_end)
    quality = tables.db.table("quality")
    run.write_csv("data_quality.csv", quality.columns, quality.fetchall())
    run.say(f"Read {run.source}.")
    return tables


def prepare(cfg: DictConfig, run: Run) -> Prepared:
    design = Design(Cohort(**cfg.cohort), Period(**cfg.period), cfg.history, cfg.gap)
    label, split, select = bind(cfg.target), bind(cfg.split), bind(cfg.inputs.selection)
    if (chosen := cfg.features.set) not in cfg.inputs.sets:
        raise UserError(f"This study has no features={chosen}. {nearest('', cfg.inputs.sets)}")
    blocks = [bind(cfg.inputs.blocks[name]) for name in cfg.inputs.sets[chosen]]
    tables = read(cfg, run)
    with run.stage("examples"), working("Finding examples"):
        examples = label(tables, design)
        check_folds(splits := split(tables, examples, cfg.seed), examples)
    run.write_csv("cohort.csv", Remaining._fields, examples.flow)
    run.record(claim_types=examples.spend and examples.spend.claim_types)
    with run.stage("inputs"):
        inputs = build_inputs(History(tables, examples, design), blocks)
        folds = [
            Fold(
                roles, select(inputs[roles == TRAIN], examples.y[roles == TRAIN], examples.classes)
            )
            for roles in splits
        ]
    return Prepared(tables, examples, inputs, folds)


def fit(cfg: DictConfig, run: Run, data: Prepared) -> "Fitted":
    """Each fold's predictions, by the model and by the baseline, and the last fold's predictor."""
    from clinrisk_cli.evaluation.scoring import BASELINE, Fitted, Scored
    from clinrisk_cli.models import fitting

    examples, scored = data.examples, []
    recipe = fitting.Recipe(
        fitting.build_model(cfg.model, len(examples.classes), cfg.seed),
        build(cfg.imputer, seed=cfg.seed),
        build(cfg.sampler),
        **{key: plain(cfg)[key] for key in ("costs", "cost_sensitive", "calibrate")},
    )
    for fold, (roles, columns) in enumerate(data.folds):
        with run.stage("fit"):
            train, validation = (
                fitting.rows(data.inputs, examples, roles == role, columns)
                for role in (TRAIN, VALIDATION)
            )
            predictor = fitting.fit_predictor(recipe, train, validation, examples.classes)
            baseline = fitting.fit_baseline(train, validation, predictor)
        with run.stage("predict"), working("Predicting"):
            for name, fitted in ((cfg.options.model, predictor), (BASELINE, baseline)):
                for role in ROLES:
                    rows = np.flatnonzero(roles == role)
                    scored.append(Scored(name, fold, role, rows, fitted.predict(data.inputs, rows)))
    return Fitted(predictor, scored)


def plain(node: DictConfig) -> Any:
    return OmegaConf.to_container(node, resolve=True)
