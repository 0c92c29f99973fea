"""A bad setting is refused, by name, before any file is read."""

from functools import reduce
from itertools import cycle

import pytest

from clinrisk_cli import pipeline
from clinrisk_cli.commands.checks import check_config, check_learner
from clinrisk_cli.commands.config import compose_config, settings_in
from clinrisk_cli.errors import UserError
from clinrisk_cli.groups import groups

GROUPS = "study", "split", "imputer", "sampler", "model", "engine"
# The reader checks its own settings, and the rest are filled in by clinrisk or are free text.
ELSEWHERE = "dataset.", "options.", "out", "protocol", "report.outcomes.", "inputs.sets."
ELSEWHERE += ("sampler.enn.sampling_strategy",)  # imbalanced-learn takes any list of classes


def accepted(words, seen):
    """The settings of a config that take a value which no setting should."""
    config = pipeline.plain(compose_config("train", words))
    used = [
        f"inputs.blocks.{name}." for name in config["inputs"]["sets"][config["features"]["set"]]
    ]
    for key in settings_in(config):
        *path, last = key.split(".")
        node = reduce(dict.get, path, config)
        unused = key.startswith("inputs.blocks.") and not key.startswith(tuple(used))
        if key.startswith(ELSEWHERE) or unused or type(default := node[last]) is dict:
            continue
        if last == "_target_" or (key, node.get("_target_")) in seen:
            continue
        seen.add((key, node.get("_target_")))
        for bad in [[[None]], *[-3] * (type(default) in (int, float))]:
            node[last] = bad
            try:
                learns = key.startswith(("model.", "imputer.", "sampler.", "extras."))
                (check_learner if learns else check_config)(config)
            except UserError:
                continue
            yield key, bad
        node[last] = default


def test_no_setting_takes_nonsense():
    seen = set()
    options = [cycle([f"{group}={option}" for option in groups()[group]]) for group in GROUPS]
    configs = [list(map(next, options)) for _ in groups()["model"]]
    configs += [["study=medicaid_pmpm", "features=rich"], ["study=outcome", "features=rich"]]
    assert [found for words in configs for found in accepted(words, seen)] == []
    assert len(seen) > 200


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("inputs.blocks.codes.kinds=[diagnosos]", "Did you mean 'diagnosis'?"),
        ("+split.tset=0.3", "Did you mean 'split.test'?"),
        ("target.kind=clases", "Did you mean 'classes'?"),
        ("target.horizon=30", "target.horizon must be a time such as 30days"),
        ("target.outcome={code:[K72]}", "Did you mean 'codes'?"),
        ("target.outcome={codes:[K72]}", "with its system"),
        ("costs={AHE:0}", "costs.AHE must be a number above 0, not 0."),
        ("calibrate=null", "calibrate must be true or false, not null."),
        ("model.trees=0", "model.trees must be a whole number of 1 or more, not 0."),
        ("device=gpu", "auto, cpu, cuda"),
        ("memory_limit=lots", "memory_limit"),
        ("dataset.dates=month_frist", "Did you mean 'month_first'?"),
    ],
)
def test_the_message_names_the_slip(word, message, work, capsys, monkeypatch):
    for slow in ("simulated_files", "load_tables"):
        monkeypatch.setattr(pipeline, slow, lambda *_, **__: pytest.fail("The work has begun."))
    assert message in work.refuse(capsys, "train", "study=outcome", word)


def test_a_users_own_file_is_checked_too(tmp_path):
    (own := tmp_path / "wide.yaml").write_text("defaults: [patient]\ntest: 20\n")
    with pytest.raises(UserError, match=r"split\.test must be a number between 0 and 1, not 20"):
        compose_config("train", ["study=outcome", f"split={own}"])
