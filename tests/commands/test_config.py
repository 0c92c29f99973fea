import subprocess
import sys

import pytest
from random_plan import SPAN, random_plan
from running import manifest, predictions

from clinrisk_cli.commands.config import compose_config
from clinrisk_cli.commands.options import compose_options
from clinrisk_cli.groups import groups
from clinrisk_cli.main import COMMANDS, main


@pytest.mark.parametrize("group", sorted(groups().keys() - {"search", "paper", "profile"}))
def test_every_option_composes(group):
    for option in groups()[group]:
        words = {"study": "chronic_risk", group: option}
        assert compose_options("train", words).options[group] == option


def test_presets_follow_the_study_and_yield_to_the_command_line():
    def sampler(*words):
        return compose_config("train", ["study=hospital_choice", *words]).options.sampler

    assert sampler() == "undersample"
    assert sampler("model=gbm") == "none"
    assert sampler("sampler=smote") == "smote"
    paper = compose_config("train", ["study=medicaid_pmpm", "protocol=paper", "cohort=enrolled"])
    assert (paper.features.set, paper.split.train_periods) == ("paper", 1)
    assert not paper.cohort.continuous


def test_paths_are_taken_as_typed(tmp_path):
    odd = tmp_path / "Données, a=b [2] ${x}"
    assert compose_config("train", ["study=outcome", f"dataset.path={odd}"]).dataset.path == str(
        odd
    )


def test_a_users_study_wins_over_a_built_in_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plan.yaml").write_text("defaults: [tables]\nname: plan\npath: extracts\n")
    (tmp_path / "medicaid_pmpm.yaml").write_text(
        "defaults:\n  - medicaid_pmpm\n  - override /dataset: plan\nhistory: 2\n"
    )
    cfg = compose_config("train", ["study=medicaid_pmpm"])
    assert (cfg.history, cfg.options.model, cfg.options.dataset) == (2, "gbm", "plan")
    assert cfg.dataset.path == str(tmp_path / "extracts")


def test_a_users_own_estimator_trains_and_opens_only_on_trust(work, tmp_path, capsys):
    own = tmp_path / "my ridge.yaml"
    own.write_text("_target_: sklearn.linear_model.Ridge\nalpha: 50.0\n")
    data = [*work.write(**random_plan(3)), *SPAN]
    run = work.run("train", "study=medicaid_pmpm", f"model={own}", "shap.examples=3", *data)
    assert manifest(run)["options"]["model"] == "my_ridge"
    assert predictions(run)["y_pred"].std() > 0
    assert "trust=true" in work.refuse(capsys, "predict", f"run={run}")
    assert (work.run("predict", f"run={run}", "trust=true", "top=2") / "scores.csv").exists()


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command, capsys):
    with pytest.raises(SystemExit) as stop:
        main([command, "--help"])
    assert stop.value.code == 0
    assert f"  clinrisk {command} " in capsys.readouterr().out


def test_prepare_loads_no_model_library():
    code = """import sys, clinrisk_cli.commands.prepare
print(*{"torch", "lightgbm", "sklearn", "pandas", "matplotlib"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_derived_settings_follow_a_change_to_a_saved_config(work):
    run = work.run("prepare", "study=medicaid_pmpm", *work.write(**random_plan(3)), *SPAN)
    cfg = compose_config("train", ["target.scale=percentile"], run / "config")
    assert cfg.inputs.blocks.past_cost.scale == "percentile"


@pytest.mark.parametrize(
    ("word", "message"), [("dataset.path=.", "dataset=tables"), ("engine=submitit", "train -m")]
)
def test_a_setting_that_would_mislead_is_refused(work, capsys, word, message):
    assert message in work.refuse(capsys, "train", "study=medicaid_pmpm", word)
