"""`clinrisk train search=MODEL`: Optuna tunes on validation rows, and only the winner is tested."""

from concurrent.futures import Future
from math import isfinite

import optuna
from omegaconf import DictConfig
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy import URL

from clinrisk_cli.commands import jobs, trial
from clinrisk_cli.commands.search_space import Space, space_of
from clinrisk_cli.commands.setup import start_run
from clinrisk_cli.commands.sharing import Files
from clinrisk_cli.engines import Engine
from clinrisk_cli.errors import UserError, explained
from clinrisk_cli.evaluation.paired import SIGN, check_metric
from clinrisk_cli.progress import console
from clinrisk_cli.report import terminal
from clinrisk_cli.report.results import show_results
from clinrisk_cli.store.run_directory import Run, read_manifest

BEST = "best"
PATIENCE = 5  # trials that may all fail before the search is given up
WARM_UP = 3  # epochs, or batches of trees, before a trial can be pruned


def run(cfg: DictConfig) -> None:
    check_metric(cfg.metric)
    space = space_of(cfg)
    with (
        start_run("search", cfg, resumes=True) as run,
        jobs.workers_for(cfg.search.trials, run.folder, cfg) as engine,
    ):
        winner = jobs.Job(BEST, "train", space.words(space.corner))
        config = jobs.config_of(winner, run.folder, cfg, 1)
        if isinstance(files := jobs.read_ahead(config, cfg.threads), str):
            raise UserError(files)
        study = _open_study(cfg, run, space, config, files)
        with run.stage("trials"):
            while (left := cfg.search.trials - len(_ended(study))) > 0:
                _try(min(left, engine.workers), study, space, engine, cfg, run, files)
        _write_trials(study, space, run)
        winner = winner._replace(words=space.words(study.best_params))
        if failed := jobs.run_on(engine, [winner], run.folder, cfg):
            raise UserError(f"The best settings failed to train: {failed[BEST]}")
    show_results(Run(run.folder / BEST, read_manifest(run.folder / BEST)))
    print(f"To train it again: clinrisk train --config-path {run.folder / BEST}")


def _open_study(
    cfg: DictConfig, run: Run, space: Space, config: DictConfig, files: Files
) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    # Losses compare only while the rows, their weights and the kind of model stay the same.
    prunes = cfg.search.pruning and all(key.startswith("model.") for key in space.ranges)
    pruners = optuna.pruners
    file = URL.create("sqlite", database=str(run.folder.absolute() / "search.db"))
    study = optuna.create_study(
        storage=file.render_as_string(),
        study_name="search",
        direction="maximize" if SIGN.get(cfg.metric, 1) > 0 else "minimize",
        pruner=pruners.MedianPruner(n_warmup_steps=WARM_UP) if prunes else pruners.NopPruner(),
        load_if_exists=True,
    )
    given = jobs.meaning(config) | {"data": files.hashes, "ranges": str(space.ranges)}
    jobs.refuse_changes(run.folder, study.user_attrs.get("given", given), given)
    study.set_user_attr("given", given)
    study.set_user_attr("seed", config.seed)
    for cut_short in study.get_trials(states=[TrialState.RUNNING]):
        study.tell(cut_short.number, state=TrialState.FAIL)
        study.enqueue_trial(cut_short.params)
    return study


def _ended(study: optuna.Study) -> list[FrozenTrial]:
    """Not those that an interruption cut short."""
    return [one for one in study.trials if "outcome" in one.user_attrs and one.state.is_finished()]


def _try(
    count: int,
    study: optuna.Study,
    space: Space,
    engine: Engine,
    cfg: DictConfig,
    run: Run,
    files: Files,
) -> None:
    """A round of trials. They are told in order, so that the same search takes the same course."""
    study.sampler = optuna.samplers.TPESampler(seed=study.user_attrs["seed"] + len(study.trials))
    started = []
    for _ in range(count):
        asked = study.ask(space.ranges)
        job = jobs.Job("trial", "train", space.words(asked.params))
        config = jobs.config_of(job, run.folder, cfg, engine.threads)
        started.append((asked, engine.submit(trial.score, config, files, asked, cfg.metric)))
    for _, future in started:
        future.exception()  # waits
    for asked, future in started:
        _tell(study, asked, future)
    ended = _ended(study)
    if not (hopeless := all(one.state == TrialState.FAIL for one in ended)):
        run.record(worth_keeping=True)
    if hopeless and len(ended) >= min(PATIENCE, cfg.search.trials):
        raise UserError(f"Every trial {ended[0].user_attrs['outcome']}")


def _tell(study: optuna.Study, asked: optuna.Trial, future: Future) -> None:
    value = None
    if error := future.exception():
        state, outcome = TrialState.FAIL, f"failed: {explained(error)}"
    elif (score := future.result()) is None:
        state, outcome = TrialState.PRUNED, "pruned"
    elif not isfinite(score.value):
        state, outcome = TrialState.FAIL, f"failed: the validation rows give no {score.metric}."
    else:
        state, outcome, value = TrialState.COMPLETE, "done", score.value
        if study.user_attrs.get("rows", score.rows) != score.rows:
            raise UserError(
                "These ranges change the validation rows or their labels, so the trials' scores "
                "cannot be compared. Sweep such a setting with -m instead."
            )
        study.set_user_attr("rows", score.rows)
        study.set_user_attr("metric", score.metric)
    asked.set_user_attr("outcome", outcome)
    study.tell(asked, value, state)
    console.print(f"Trial {asked.number}: {outcome if value is None else terminal.figure(value)}")


def _write_trials(study: optuna.Study, space: Space, run: Run) -> None:
    metric = study.user_attrs["metric"]
    scored = study.get_trials(states=[TrialState.COMPLETE])
    scored.sort(key=lambda one: -SIGN[metric] * (one.value or 0))
    rest = [one for one in _ended(study) if one.state != TrialState.COMPLETE]
    values = [one.value for one in scored] + [None] * len(rest)
    rows = [
        (one.number, value, *map(one.params.get, space.ranges), one.user_attrs["outcome"])
        for one, value in zip(scored + rest, values, strict=True)
    ]
    header = ["trial", f"validation_{metric}", *space.ranges, "outcome"]
    run.write_csv("trials.csv", header, rows)
    title = f"The best of {len(rows)} trials, on validation rows"
    terminal.show(title, header, rows[:5], f"Trials: {run / 'trials.csv'}\n")
