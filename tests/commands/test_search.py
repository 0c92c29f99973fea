import optuna
import pandas as pd
import pytest
from random_plan import SPAN, random_plan
from running import manifest, predictions

from clinrisk_cli.commands.checks import check_learner
from clinrisk_cli.commands.config import compose_config
from clinrisk_cli.commands.grid import compose_sweep
from clinrisk_cli.commands.search_space import space_of
from clinrisk_cli.groups import groups
from clinrisk_cli.main import main
from clinrisk_cli.pipeline import plain

LIGHT = ["study=medicaid_pmpm", *SPAN, "report.page=false", "shap.examples=0", "engine.workers=1"]


def space(*words):
    return space_of(compose_sweep(["study=medicaid_pmpm", *words], None)[1])


@pytest.mark.parametrize("model", sorted(set(groups()["model"]) - {"auto"}))
def test_each_model_has_a_space_whose_ends_it_accepts(model):
    ready = space(f"search={model}")
    ranges = ready.ranges.items()
    last = {key: r.choices[-1] if hasattr(r, "choices") else r.high for key, r in ranges}
    for point in (ready.corner, last):
        check_learner(plain(cfg := compose_config("train", ready.words(point))))
        assert cfg.options.model == model


def test_the_command_line_changes_the_space():
    own = space("search=gbm", "model.l2=5", "model.bins=tag(log,interval(15,255))")
    assert "model.l2" not in own.ranges and "model.l2=5" in own.fixed
    assert own.ranges["model.bins"] == optuna.distributions.IntDistribution(15, 255, log=True)
    assert list(space("model.l2=interval(1,2)").ranges) == ["model.l2"]


def test_a_range_is_of_whole_numbers_only_where_it_must_be(tmp_path):
    (own := tmp_path / "ridge.yaml").write_text("_target_: sklearn.linear_model.Ridge\nalpha: 1\n")
    words = f"model={own}", "model.alpha=interval(0.01,0.9)", "split.train_periods=interval(1,4)"
    assert list(space(*words).ranges.values()) == [
        optuna.distributions.FloatDistribution(0.01, 0.9),
        optuna.distributions.IntDistribution(1, 4),
    ]


def test_a_search_prunes_ranks_on_validation_and_trains_the_winner(work):
    plan = work.write(**random_plan(3))
    ranges = ["model.l2=tag(log,interval(1,10000))", "model.depths=[1],[4]"]
    fixed = ["model.learning_rates=[0.01]", "model.trees=150", "model.patience=150"]
    words = ["train", "-m", *LIGHT, *plan, *ranges, *fixed, "search.trials=14", "metric=mae"]
    run = work.run(*words)
    trials = pd.read_csv(run / "trials.csv")
    assert len(trials) == 14 and set(trials["outcome"]) == {"done", "pruned"}
    assert trials["validation_mae"].dropna().is_monotonic_increasing

    metrics = pd.read_csv(run / "best/metrics.csv")
    [own] = metrics.query("model == 'gbm' and split == 'validation' and metric == 'mae'")["value"]
    assert own == pytest.approx(trials["validation_mae"][0])
    assert list(run.rglob("predictions.parquet")) == [run / "best/predictions.parquet"]
    again = work.run("train", "--config-path", str(run / "best"))
    pd.testing.assert_frame_equal(predictions(again), predictions(run / "best"))

    study = optuna.load_study(study_name=None, storage=f"sqlite:///{run}/search.db")
    assert study.best_trial.number == trials["trial"][0]
    before = manifest(run / "best")
    assert main([*words, f"out={run}", f"cache={work.cache}"]) == 0
    assert len(study.trials) == 14 and manifest(run / "best") == before


def test_trials_on_other_validation_rows_are_not_compared(work, capsys):
    words = [*LIGHT, *work.write(**random_plan(3)), "model=lr", "search=ranges"]
    out = work.fresh()
    assert main(["train", *words, "target=pmpm,log_pmpm", f"out={out}", f"cache={work.cache}"]) == 2
    assert "cannot be compared" in capsys.readouterr().err
    assert (out / "search.db").exists()  # the trials that ended are not thrown away


def test_a_search_never_chooses_by_a_row_that_some_fold_tests(work, capsys):
    words = [*LIGHT, *work.write(**random_plan(3)), "search=lr", "search.trials=1", "split=group"]
    assert "no fold tests" in work.refuse(capsys, "train", *words)
