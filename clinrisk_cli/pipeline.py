"""files -> tables -> examples -> split -> inputs -> impute, sample -> fit -> calibrate -> predict

Models load only in the steps that need them, so that `prepare` starts quickly.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from hydra.utils import get_method
from omegaconf import DictConfig, OmegaConf

from clinrisk_cli.binding import bind, build
from clinrisk_cli.cohort.capping import capped, learning
from clinrisk_cli.cohort.design import Cohort, Design, Period
from clinrisk_cli.cohort.examples import Examples, Remaining
from clinrisk_cli.cohort.holding import check_folds
from clinrisk_cli.data.dataset import SIMULATED_MARKER, Dataset
from clinrisk_cli.data.files import reading
from clinrisk_cli.data.quality import SET_ASIDE, WARNING
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.errors import UserError
from clinrisk_cli.features.assembly import Builder, Prepared, fold_of
from clinrisk_cli.progress import working
from clinrisk_cli.sharding import Shards
from clinrisk_cli.store.cache import load_tables, open_cache
from clinrisk_cli.store.cache_folders import remove_leftovers, scratch, sha256
from clinrisk_cli.store.run_directory import Run
from clinrisk_cli.store.simulated import simulated_files

if TYPE_CHECKING:
    from clinrisk_cli.engines import Engine
    from clinrisk_cli.evaluation.scoring import Fitted
    from clinrisk_cli.models.fitting import Recipe


def prepare(cfg: DictConfig, run: Run, engine: "Engine | None" = None) -> Prepared:
    design, blocks, shards = design_of(cfg), blocks_of(cfg), shards_of(cfg, engine)
    label, split, select = bind(cfg.target), bind(cfg.split), bind(cfg.inputs.selection)
    record_split_file(cfg, run)
    tables = read(cfg, run)
    examples = find_examples(label, tables, design, run)
    with run.stage("split"):
        check_folds(splits := split(tables, examples, cfg.seed), examples)
        examples, splits = cap(tables, examples, splits, cfg.max_examples, cfg.seed, run)
    with run.stage("inputs"):
        inputs, spill = shards.inputs(tables, examples, design, blocks), shards.spill(tables)
        folds = [fold_of(inputs, examples, roles, select, spill) for roles in splits]
    return Prepared(tables, examples, inputs, folds)


def fit(cfg: DictConfig, run: Run, data: Prepared) -> "Fitted":
    """Score each fold by the model and by the baseline, and save the last fold's two."""
    from clinrisk_cli.evaluation.folds import score_fold
    from clinrisk_cli.evaluation.scoring import Fitted
    from clinrisk_cli.models.fitting import fit_baseline, fit_predictor, learning_rows
    from clinrisk_cli.store import saved_model

    recipe, scored = recipe_of(cfg, data.examples), []
    for number, fold in enumerate(data.folds):
        with run.stage("fit"):
            train, validation = learning_rows(data, fold)
            predictor = fit_predictor(recipe, train, validation, data.examples.classes)
            baseline = fit_baseline(train, validation, predictor)
        with run.stage("predict"):
            scored += score_fold(data, number, cfg.options.model, predictor, baseline)
    fitted = Fitted(predictor, scored)
    run.record(model=predictor.model.summary())
    saved_model.save(saved_model.gather(data, fitted, baseline, plain(cfg), run), run / "model")
    return fitted


def read(cfg: DictConfig, run: Run) -> Tables:
    settings, cache = plain(cfg.dataset), open_cache(Path(cfg.cache))
    simulator, size, seed = (settings.pop(key, None) for key in ("simulator", "size", "seed"))
    unwritten = simulator and not settings["path"]
    if simulator and not (unwritten or Path(settings["path"], SIMULATED_MARKER).is_file()):
        raise UserError(
            f"{settings['path']} holds no simulated files. Name its layout, as in dataset=tables."
        )
    dataset = Dataset.from_config(settings | {"path": cache} if unwritten else settings)
    if unwritten:
        with run.stage("simulate"):
            folder = simulated_files(get_method(simulator), size, seed, cache)
        dataset = replace(dataset, path=folder)
    with run.stage("tables"):
        limits = {"memory_limit": cfg.memory_limit, "threads": cfg.threads}
        tables, fingerprints = load_tables(dataset, cache=cache, **limits)
    run.record(dataset=dataset.name, simulated=dataset.simulated, inputs=fingerprints)
    if not dataset.elapsed:
        run.record(data_start=tables.data_start, data_end=tables.data_end)
    quality = tables.db.table("quality")
    run.write_csv("data_quality.csv", quality.columns, quality.fetchall())
    run.say(f"Read {run.source}.")
    for table, check, rows, _ in quality.fetchall():
        if check.startswith((WARNING, f"{SET_ASIDE}unreadable")):
            run.say(f"{table}: {check} ({rows:,} rows)")
    return tables


def record_split_file(cfg: DictConfig, run: Run) -> None:
    if path := OmegaConf.select(cfg, "split.path"):
        with reading(path):
            run.record(split_file={"split.path": sha256(Path(path))})


def find_examples(
    label: Callable[..., Examples], tables: Tables, design: Design, run: Run
) -> Examples:
    with run.stage("examples"), working("Finding examples"):
        examples = label(tables, design)
    run.write_csv("cohort.csv", Remaining._fields, examples.flow)
    run.record(claim_types=examples.claim_types)
    return examples


def cap(
    tables: Tables, examples: Examples, splits: list[np.ndarray], most: Any, seed: int, run: Run
) -> tuple[Examples, list[np.ndarray]]:
    offered = max(int(learning(roles).sum()) for roles in splits)
    examples, splits = capped(tables, examples, splits, most, seed)
    run.write_csv("cohort.csv", Remaining._fields, examples.flow)
    if most and offered > most:
        run.record(max_examples={"learned_from": most, "of": offered})
        run.say(f"Learning from a sample of {most:,} of {offered:,} examples (max_examples).")
    return examples, splits


def design_of(cfg: DictConfig, as_of: np.datetime64 | None = None) -> Design:
    cohort, period = (
        build({"_target_": kind, **plain(node)})
        for kind, node in ((Cohort, cfg.cohort), (Period, cfg.period))
    )
    return Design(cohort, period, cfg.history, cfg.gap, as_of)


def blocks_of(cfg: DictConfig) -> list[Builder]:
    return [bind(cfg.inputs.blocks[name]) for name in cfg.inputs.sets[cfg.features.set]]


def shards_of(cfg: DictConfig, engine: "Engine | None" = None) -> Shards:
    return Shards(cfg.batch, Path(cfg.cache), cfg.memory_limit, engine)


@contextmanager
def engine_of(cfg: DictConfig) -> Iterator["Engine | None"]:
    """The cluster for shards, if there is one. On one machine the database uses every core."""
    if cfg.options.engine == "joblib":
        yield None
        return
    from clinrisk_cli.engines import open_engine

    cache = open_cache(Path(cfg.cache))
    try:
        with (
            scratch(cache, "spill") as folder,  # an engine's files can hold patient rows
            open_engine(cfg.engine, threads=cfg.threads, tasks=sys.maxsize, folder=folder) as one,
        ):
            yield one
    finally:
        remove_leftovers(cache)  # of killed workers


def recipe_of(cfg: DictConfig, examples: Examples) -> "Recipe":
    from clinrisk_cli.models.fitting import Recipe, build_model

    return Recipe(
        build_model(cfg.model, len(examples.classes), cfg.seed),
        build(cfg.imputer, seed=cfg.seed),
        build(cfg.sampler),
        **{key: plain(cfg)[key] for key in ("costs", "cost_sensitive", "calibrate")},
    )


def plain(node: DictConfig) -> Any:
    return OmegaConf.to_container(node, resolve=True)
