import numpy as np
import pytest
from judged import examples_of, pick, scored, table_of, two
from pytest import approx
from scipy.optimize import brentq
from scipy.special import expit, logit, softmax
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression

from clinrisk_cli.cohort.holding import TEST, TRAIN, VALIDATION
from clinrisk_cli.evaluation import curves
from clinrisk_cli.evaluation.bootstrap import Draws
from clinrisk_cli.evaluation.class_metrics import Against
from clinrisk_cli.evaluation.subgroups import Grouping


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_numbers_agree_with_scikit_learn_overall_and_in_a_group(rng):
    y, weight, sex = rng.lognormal(7, 2, 900), rng.integers(1, 4, 900), rng.integers(0, 2, 900)
    predicted = y * rng.lognormal(0, 1, 900)
    examples = examples_of(y, weight=weight, cost=y)
    table = table_of(examples, scored(predicted), groupings=[Grouping("sex", ("F", "M"), sex)])
    for group, rows in (("all", sex >= 0), ("sex=M", sex == 1)):
        found, pair, w = pick(table, group=group), (y[rows], predicted[rows]), weight[rows]
        capped = np.minimum(pair, 250_000 / 12)
        assert (capped != pair).any()
        for metric, reference, values in (
            ("r2", sk.r2_score, pair),
            ("mae", sk.mean_absolute_error, pair),
            ("rmse", sk.root_mean_squared_error, pair),
            ("r2_capped", sk.r2_score, capped),
            ("mae_capped", sk.mean_absolute_error, capped),
        ):
            assert found[metric] == approx(reference(*values, sample_weight=w))
        assert set(pick(table, "n", group=group)) == {rows.sum()}


def test_cumming_and_the_predictive_ratio_by_hand():
    y = np.array([0.0, 100, 500])  # weighted mean 150
    found = pick(table_of(examples_of(y, weight=[2, 1, 1], cost=y), scored([50, 100, 250])))
    assert found["cpm"] == approx(1 - (100 + 0 + 250) / (300 + 50 + 350))
    assert found["predictive_ratio"] == approx(450 / 600)


def test_top_lists_and_deciles_by_hand():
    cost = np.arange(1.0, 101)
    predicted = cost.copy()
    predicted[[0, 99]] = 100, 1  # the cheapest and the dearest change places
    table = table_of(examples_of(cost, cost=cost), scored(predicted))
    found = pick(table)
    assert found[["top1_members", "top5_members", "top10_members"]].tolist() == approx(
        [0, 0.8, 0.9]
    )
    assert found["top1_dollars"] == approx(1 / 5050)
    assert found["top5_dollars"] == approx((1 + 96 + 97 + 98 + 99) / 5050)
    assert found["rank_rmse"] == approx(np.sqrt(2 * 0.99**2 / 100))
    assert found["rank_rmse_top10"] == approx(np.sqrt(0.99**2 / 10))
    assert pick(table, group="decile=10")["predictive_ratio"] == approx(955 / 856)


def test_top_lists_are_drawn_within_each_period_and_serve_every_group():
    cost, period = np.r_[1.0:11, 100:1001:100], np.repeat([0, 1], 10)
    late = Grouping("when", ("late",), period - 1)
    table = table_of(examples_of(cost, cost=cost, period=period), scored(cost), groupings=[late])
    assert pick(table)["top10_dollars"] == approx(1010 / 5555)
    assert pick(table, group="when=late")["top10_dollars"] == approx(1000 / 5500)


def test_a_log_prediction_gets_no_measure_in_dollars(rng):
    cost = rng.lognormal(5, 1, 200)
    table = table_of(examples_of(np.log10(cost + 1), cost=cost), scored(rng.normal(2, 1, 200)))
    assert "top10_dollars" in set(table["metric"])
    assert not {"predictive_ratio", "r2_capped", "mae_capped"} & set(table["metric"])


@pytest.mark.parametrize("decimals", [1, 9])  # with ties, and without
def test_two_classes_agree_with_scikit_learn(rng, decimals):
    risk = expit(rng.normal(-1, 1.5, 1500)).round(decimals).clip(0.01, 0.99)
    y, w = (rng.random(1500) < risk**1.5).astype(int), rng.uniform(1, 3, 1500)
    found = pick(table_of(examples_of(y, classes="01", weight=w), scored(two(risk))))
    flagged = two(risk).argmax(axis=1)
    for metric, reference, given in (
        ("auroc", sk.roc_auc_score, risk),
        ("auprc", sk.average_precision_score, risk),
        ("brier", sk.brier_score_loss, risk),
        ("precision", sk.precision_score, flagged),
        ("recall", sk.recall_score, flagged),
        ("f1", sk.f1_score, flagged),
        ("accuracy", sk.accuracy_score, flagged),
    ):
        assert found[metric] == approx(reference(y, given, sample_weight=w)), metric
    assert found["specificity"] == approx(sk.recall_score(y, flagged, pos_label=0, sample_weight=w))
    line = LogisticRegression(C=np.inf, tol=1e-10).fit(logit(risk)[:, None], y, w)
    assert found["calibration_slope"] == approx(line.coef_.item(), abs=1e-5)
    shift = brentq(lambda a: w @ (y - expit(logit(risk) + a)), -9, 9)
    assert found["calibration_intercept"] == approx(shift, abs=1e-5)


def test_several_classes_agree_with_scikit_learn(rng):
    y = rng.integers(0, 4, 800)
    p = softmax(np.eye(4)[y] + rng.normal(size=(800, 4)), axis=1)
    found = pick(table_of(examples_of(y, classes="abcd"), scored(p)))
    assert found["auroc"] == approx(sk.roc_auc_score(y, p, multi_class="ovr"))
    assert found["f1"] == approx(sk.f1_score(y, p.argmax(axis=1), average="macro"))
    assert found["weighted_f1"] == approx(sk.f1_score(y, p.argmax(axis=1), average="weighted"))
    assert found["accuracy"] == approx(sk.accuracy_score(y, p.argmax(axis=1)))


def test_the_acute_papers_table_6_gives_its_table_4():
    counts = np.array([[1079, 18, 165], [7, 5, 0], [20, 1, 14]])
    y, predicted = np.divmod(np.repeat(np.arange(9), counts.ravel()), 3)
    examples = examples_of(y, classes=("neither", "AHE", "HRS"))
    table = table_of(examples, scored(np.eye(3)[predicted]))
    for name, published in (("AHE", [0.21, 0.42, 0.28]), ("HRS", [0.08, 0.40, 0.13])):
        found = pick(table, group=f"class={name}")[["precision", "recall", "f1"]]
        assert found.round(2).tolist() == published


def test_the_balanced_threshold_comes_from_validation_rows_alone():
    risk = [0.9, 0.8, 0.3, 0.2, 0.85, 0.5, 0.4, 0.1]
    y = np.array([1, 1, 0, 0, 1, 1, 1, 0])  # 0.4 would be perfect on the test rows
    parts = scored(two(risk), role=VALIDATION, rows=np.r_[:4]), scored(two(risk), rows=np.r_[4:8])
    found = pick(table_of(examples_of(y, classes="01"), *parts))
    assert found["balanced_threshold"] == 0.8
    assert found["min_sensitivity_precision"] == approx(1 / 3)


def test_thresholds_and_calibration_by_hand():
    case, risk = np.array([1, 0, 1, 0, 0], bool), np.array([0.9, 0.6, 0.2, 0.2, 0.1])
    rows = Against(case, case, risk, np.ones(5))
    assert curves.threshold_table(rows, np.array([0.2])).iloc[0].to_dict() == approx(
        {
            "threshold": 0.2,
            "flagged": 4,
            "flagged_share": 0.8,
            "recall": 1,
            "specificity": 1 / 3,
            "precision": 0.5,
            "number_needed_to_evaluate": 2,
            "net_benefit": (2 - 2 / 4) / 5,
            "net_benefit_of_all": (2 - 3 / 4) / 5,
        }
    )
    bands = curves.calibration_table(rows, np.array([0.5]), Draws.once(5))
    assert bands["predicted"].tolist() == approx([0.5 / 3, 0.75])
    assert bands["observed"].tolist() == approx([1 / 3, 0.5])


def test_differences_are_paired_and_folds_are_averaged(rng):
    y = rng.normal(size=600)
    close = y + rng.normal(size=600)
    parts = [
        scored(outputs, model, role, rows, fold)
        for fold, (old, new) in enumerate(
            [(np.r_[:200], np.r_[200:400]), (np.r_[:400], np.r_[400:600])]
        )
        for model, outputs in (("lr", close), ("baseline", close * 1.01))
        for role, rows in ((TRAIN, old), (TEST, new))
    ]
    table = table_of(examples_of(y), *parts)

    def mae(column, model, fold="mean"):
        return pick(table, column, model, fold=fold)["mae"]

    assert mae("value", "lr") == approx((mae("value", "lr", 0) + mae("value", "lr", 1)) / 2)
    assert mae("value", "difference") == approx(mae("value", "lr") - mae("value", "baseline"))
    assert mae("ci_high", "difference") < 0  # though the two models' own intervals overlap
    assert mae("ci_high", "lr") > mae("ci_low", "baseline")
    assert table.loc[table["split"] == "train", "ci_low"].isna().all()
    assert table.equals(table_of(examples_of(y), *parts))


@pytest.mark.filterwarnings("error")
def test_what_is_undefined_is_empty():
    same = np.full(4, 0.1)
    found = pick(table_of(examples_of(same, cost=same), scored(np.zeros(4))))
    assert found[["r2", "cpm"]].isna().all() and found["top10_dollars"] == approx(0.1)
    absent = table_of(examples_of([0, 1, 0, 1], classes="abc"), scored(np.full((4, 3), 1 / 3)))
    assert pick(absent)["auroc"] == 0.5 and np.isnan(pick(absent)["calibration_slope"])
    assert pick(absent, group="class=c")[["auroc", "auprc", "recall"]].isna().all()
    alone = table_of(examples_of([1], classes="01"), scored(two([0.7])))
    assert pick(alone)["recall"] == 1 and alone["ci_low"].isna().all()
    parted = pick(table_of(examples_of([0, 0, 1], classes="01"), scored(two([0, 0.2, 1]))))
    assert parted["auroc"] == 1 and np.isnan(parted["calibration_slope"])
