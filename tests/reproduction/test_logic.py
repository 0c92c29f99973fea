import numpy as np
import pandas as pd
import pytest
from scipy import stats

from clinrisk_cli.errors import UserError
from clinrisk_cli.reproduction.claims import judge
from clinrisk_cli.reproduction.exhibits import Exhibit, markdown
from clinrisk_cli.reproduction.plan import plan
from clinrisk_cli.reproduction.significance import paired

FAMILIES = {
    "described": {"command": "describe"},
    "trials": {"words": "protocol=paper", "over": {"model": ["lr", "gbm"]}, "trials": 2},
}


def test_a_job_gets_the_profiles_words_that_fit_it_and_the_users_win():
    profile = {"all": "batch=1", "model=gbm": "model.trees=5", "jobs=other/trials": "gap=1"}
    jobs = plan(FAMILIES, profile, ["batch=2", "seed=7"], paper="mine", seed=7)
    assert {job.name: set(job.words) - {"batch=2", "protocol=paper"} for job in jobs} == {
        "described": {"seed=7"},
        "trials_lr_7": {"model=lr", "seed=7"},
        "trials_lr_8": {"model=lr", "seed=8"},
        "trials_gbm_7": {"model=gbm", "model.trees=5", "seed=7"},
        "trials_gbm_8": {"model=gbm", "model.trees=5", "seed=8"},
    }


@pytest.mark.parametrize("word", ["model=retain", "protocol=safe", "model.trees=1"])
def test_a_word_that_would_mislabel_a_table_is_refused(word):
    with pytest.raises(UserError, match="leave out"):
        plan(FAMILIES, {}, [word], paper="mine", seed=0)


def test_paired_test_is_scipys_and_the_correction_widens_it():
    a, b = np.random.default_rng(0).normal([[0.5], [0]], size=(2, 12))
    plain, known = paired(list(a - b), 0), stats.ttest_rel(a, b)
    assert plain["p"] == pytest.approx(known.pvalue)
    assert (plain["ci_low"], plain["ci_high"]) == pytest.approx(known.confidence_interval())
    # 1/12 + 1/4 is four times 1/12, so the error doubles.
    corrected = paired(list(a - b), 1 / 4)
    assert corrected["p"] == pytest.approx(2 * stats.t.sf(abs(known.statistic) / 2, 11))
    assert paired([0.3], 0) == {"value": 0.3, "ci_low": None, "ci_high": None, "p": None}


@pytest.mark.parametrize(
    ("intervals", "complete", "verdict"),
    [
        ([(1, 2), (3, 4)], True, "holds"),
        ([(1, 2), (3, 4)], False, "cannot tell"),
        ([(1, 2), (-1, 4)], True, "cannot tell"),
        ([(1, 2), (None, None)], True, "cannot tell"),
        ([], True, "cannot tell"),
        ([(1, 2), (-2, -1)], True, "does not hold"),
        ([(-2, -1)], False, "does not hold"),
    ],
)
def test_verdicts(intervals, complete, verdict):
    rows = pd.DataFrame(intervals, columns=["ci_low", "ci_high"]).assign(value=1, comparison="a")
    assert judge("claim", "test", rows, complete).verdict == verdict


def test_published_values_stand_beside_ours_and_alone_where_we_have_none():
    rows = pd.DataFrame({"months": [1, 1], "lag": ["a", "b|c"], "value": [0.25, 0.5]})
    exhibit = Exhibit.of("table_1", rows, "months, a\n1, 0.30\n12, 0.70", title="T")
    assert markdown(exhibit.table(), "Data: D.").splitlines()[2:] == [
        r"| months | a | b\|c |",
        "|---|---|---|",
        "| 1 | 0.250 (paper: 0.30) | 0.500 |",
        "| 12 | - (paper: 0.70) | - |",
        "",
        "Data: D.",
    ]


def test_a_shared_table_has_only_what_is_called_safe_with_counts_rounded():
    rows = pd.DataFrame(
        [("rare", 0.5, None, False), ("few", 7, True, True), ("many", 59, True, True)],
        columns=["class", "value", "safe", "counted"],
    )
    table = Exhibit.of("table_1", rows, title="T").shareable().table(rounded=True)
    assert table.header == ["few", "many"]
    assert [str(cell) for cell in table.rows[0]] == ["<20", "40"]
