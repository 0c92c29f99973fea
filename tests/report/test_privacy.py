from decimal import Decimal
from itertools import combinations, pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from judged import examples_of, scored, two
from scipy import sparse

from clinrisk_cli.evaluation.scoring import Fitted
from clinrisk_cli.evaluation.subgroups import Grouping
from clinrisk_cli.features.assembly import Prepared
from clinrisk_cli.features.inputs import Columns, Feature, Inputs
from clinrisk_cli.report.disclosure import clear, common_inputs
from clinrisk_cli.report.privacy import Privacy

PRIVATE = Privacy(True)
counts = st.integers(0, 45) | st.integers(0, 3000)
small = st.integers(1, 10)
seeds = st.integers(0, 10**6)


def alike(count):
    """Every count that is printed as this one is."""
    near = range(max(count - 50, 0), count + 50)
    return [other for other in near if PRIVATE.count(other) == PRIVATE.count(count)]


def is_small(mask):
    return 1 <= np.count_nonzero(mask) <= 10


@given(small, st.lists(counts, max_size=5))
def test_a_small_cell_could_be_large_given_the_other_cells_and_the_total(cell, others):
    least, most = (sum(end(alike(other)) for other in others) for end in (min, max))
    totals = alike(cell + sum(others))
    possible = [c for c in alike(cell) if any(least <= total - c <= most for total in totals)]
    assert max(possible) > 10


@given(counts, small)
def test_a_small_step_in_a_flow_could_be_large(after, dropped):
    assert max(alike(after + dropped)) - min(alike(after)) > 10


@given(counts, counts)
def test_a_percentage_tells_no_more_than_its_counts(part, rest):
    whole = part + rest
    seen = {PRIVATE.share(p, w) for p in alike(part) for w in alike(whole)}
    assert seen == {PRIVATE.share(part, whole)}


def test_counts_and_dollars_as_printed():
    assert [PRIVATE.count(n) for n in (0, 7, 19, 20, 1259)] == ["<20", "<20", "<20", "20", "1,240"]
    assert PRIVATE.share(509, 2019) == "500 (25%)"
    assert PRIVATE.dollars(Decimal("123456.78"), 3) == ""
    assert PRIVATE.dollars(Decimal("123456.78"), 30) == "$123,000"
    assert Privacy(False).share(3, 12) == "3 (25%)"


def test_it_is_patients_that_must_be_many_not_rows():
    assert PRIVATE.few(np.repeat(np.arange(10), 200))
    assert not PRIVATE.few(np.repeat(np.arange(11), 200))


@given(seeds, st.integers(1, 400))
def test_no_small_count_follows_from_the_figures_that_are_cleared_for_classes(seed, size):
    rng = np.random.default_rng(seed)
    risk, group = rng.beta(1, 2, size), rng.choice(4, size, p=[0.5, 0.3, 0.17, 0.03])
    case, flagged = rng.random(size) < risk, risk > 0.5
    grouping = Grouping("race", tuple("abcd"), group)
    examples = examples_of(case.astype(int), classes="01")
    cleared = clear(Fitted(None, [scored(two(risk))]), examples, [grouping], 0.37, PRIVATE)

    def has(name, metric):
        return ("lr", name, metric) in cleared.metrics

    # Suppose that a reader recovers every count behind every figure, and subtracts any two.
    lists = [risk >= cut for cut in (0, *cleared.cuts[1], 2)] if cleared.cuts else []
    lists += [flagged] * has("all", "recall")
    lists += [risk >= 0.37] * has("all", "min_sensitivity_precision")
    for one, other in combinations(lists, 2):
        assert not is_small((one ^ other) & case) and not is_small((one ^ other) & ~case)
    for metric, cell in (("prevalence", case * 1), ("recall", 2 * case + flagged)):
        shown = [at for name, at in grouping.members().items() if has(name, metric)]
        rest = [np.ones(size, bool) & ~np.any(shown, axis=0)] * has("all", metric)
        for rows in shown + rest:
            assert not any(is_small(rows & (cell == value)) for value in range(4))


@given(seeds, st.integers(1, 4000))
def test_no_small_count_follows_from_the_top_lists(seed, size):
    rng = np.random.default_rng(seed)
    cost = rng.lognormal(5, 1, size)
    predicted = cost * rng.lognormal(0, 1, size)
    fitted = Fitted(None, [scored(predicted)])
    cleared = clear(fitted, examples_of(cost, cost=cost), [], np.nan, PRIVATE).metrics
    caught = [np.zeros(size, bool)]
    for percent in (1, 5, 10):
        listed, costly = (
            x.argsort().argsort() + 1 > size - size * percent / 100 for x in (predicted, cost)
        )
        if ("lr", "all", f"top{percent}_dollars") in cleared:
            assert not is_small(listed)
        if ("lr", "all", f"top{percent}_members") in cleared:
            assert not is_small(costly & ~listed)
            caught.append(listed & costly)
    assert not any(is_small(shorter ^ longer) for shorter, longer in pairwise(caught))


def test_large_cells_are_cleared():
    rng = np.random.default_rng(0)
    risk = rng.random(5000)
    examples = examples_of((rng.random(5000) < risk).astype(int), classes="01")
    sex = Grouping("sex", ("F", "M"), rng.integers(0, 2, 5000))
    cleared = clear(Fitted(None, [scored(two(risk))]), examples, [sex], 0.55, PRIVATE)
    assert {("lr", "sex=F", "recall"), ("lr", "all", "min_sensitivity_precision")} < cleared.metrics
    assert {0.2, 0.3, 0.7, 0.9} < set(cleared.cuts[1])


def test_an_input_of_few_patients_is_not_named():
    has = np.float32(np.arange(40)[:, None] < [10, 11])  # a rare input, and a common one
    kinds = [(Feature(k, f"rare {k}"), Feature(k.upper(), f"common {k}")) for k in "abc"]
    values, counts = np.where(has, 1, np.nan)[:, None], sparse.csr_array(has)
    inputs = Inputs(has, values, counts, np.ones((40, 1), bool), Columns(*kinds, ("now",)))
    data = Prepared(None, examples_of(np.zeros(40)), inputs, [])
    labels = [feature.label for feature in inputs.columns.flat()] + ["not in these data"]
    assert common_inputs(data, labels, PRIVATE) == ["common a", "common b, now", "common c, now"]


def test_a_rare_class_is_withheld_with_one_that_covers_for_it():
    y = np.repeat([0, 1, 2], [500, 8, 60])
    outputs = np.random.default_rng(0).dirichlet(np.ones(3), len(y))
    fitted = Fitted(None, [scored(outputs), scored(np.full_like(outputs, 1 / 3), "baseline")])
    cleared = clear(fitted, examples_of(y, classes="abc"), [], np.nan, PRIVATE).metrics
    assert {group for _, group, _ in cleared} == {"all", "class=c"}
    assert not {("lr", "all", "recall"), ("baseline", "all", "brier")} & cleared
