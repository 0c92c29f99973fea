import numpy as np
import pandas as pd
import pytest

from clinrisk_cli.simulation.claims import write_claims

SIZE = 12_000
MONTHS = pd.period_range("2011-01", "2014-12", freq="M")

# Yang et al. (2018), by months in a period and lag: the correlation (Table 1), the percentage who
# stay in the top 10% (Table 2), and their mean later percentile (Table 3).
PUBLISHED = {
    (1, 1): (0.564, 45.61, 72.19),
    (1, 2): (0.526, 43.10, 68.98),
    (1, 3): (0.521, 47.89, 72.70),
    (3, 1): (0.651, 53.76, 80.84),
    (3, 2): (0.584, 50.16, 78.12),
    (3, 3): (0.516, 47.57, 76.58),
    (6, 1): (0.653, 58.38, 83.13),
    (6, 2): (0.566, 53.76, 80.60),
    (6, 3): (0.515, 51.00, 79.33),
    (12, 1): (0.676, 61.13, 85.39),
    (12, 2): (0.594, 55.25, 82.91),
}


@pytest.fixture(scope="module")
def files(simulate):
    return simulate(write_claims, SIZE)


def member_months(files):
    """Members x months: whether covered, and the dollars of the final versions served then."""
    patients, claims = files["patients"].set_index("patient_id"), files["claims"]
    spans = files["coverage"].join(patients.death_date, on="patient_id")
    end = spans[["end_date", "death_date"]].min(axis=1).fillna(MONTHS[-1].end_time)
    within = {m: (spans.start_date <= m.end_time) & (end >= m.start_time) for m in MONTHS}
    covered = pd.DataFrame(within).groupby(spans.patient_id).any().loc[patients.index]
    final = claims[claims.version == claims.groupby(["claim_id", "line"]).version.transform("max")]
    paid = final.groupby(["patient_id", final.service_date.dt.to_period("M")]).paid.sum().round(2)
    return covered, paid.unstack().reindex_like(covered).fillna(0)


@pytest.fixture(scope="module")
def months(files):
    return member_months(files)


def persistence(files, months, length, lag):
    covered, paid = months
    born = files["patients"].set_index("patient_id").birth_date
    periods = []
    for start in range(0, len(MONTHS), length):
        span = MONTHS[start : start + length]
        count = covered[span].sum(axis=1)
        age = (span[0].start_time - born).dt.days // 365.25
        pmpm = (paid[span] * covered[span]).sum(axis=1).clip(lower=0) / count
        periods.append(pmpm.where(age.between(18, 65) & (3 * count > 2 * length)))
    pairs = []
    for earlier, later in zip(periods, periods[lag:], strict=False):
        rank = pd.DataFrame({"a": earlier, "b": later}).dropna().rank(pct=True)
        top = rank.b[rank.a > 0.9]
        pairs.append((rank.a.corr(rank.b), 100 * (top > 0.9).mean(), 100 * top.mean()))
    return np.mean(pairs, axis=0)


@pytest.mark.parametrize(("length", "lag"), PUBLISHED)
def test_cost_persists_as_in_the_paper(files, months, length, lag):
    off = persistence(files, months, length, lag) - PUBLISHED[length, lag]
    assert abs(off[0]) < 0.05
    assert abs(off[1]) < 10 and abs(off[2]) < 10


def test_cost_has_empty_months_a_heavy_tail_and_a_steady_volume(files, months):
    covered, paid = months
    assert 0.5 < (paid.to_numpy()[covered] == 0).mean() < 0.8
    year = paid[MONTHS[-12:]].sum(axis=1)[covered[MONTHS[-12:]].all(axis=1)]
    assert year.nlargest(len(year) // 10).sum() > 0.5 * year.sum()
    volume = files["claims"].service_date.dt.to_period("M").value_counts()
    assert set(volume.index) == set(MONTHS)
    assert volume.min() > 0.8 * volume.median()
    assert 50 < (len(files["claims"]) + len(files["pharmacy"])) / SIZE < 70


def test_the_last_months_of_life_are_costly(files, months):
    covered, paid = (table.stack() for table in months)
    dead = files["patients"].dropna(subset="death_date")
    last = pd.MultiIndex.from_arrays([dead.patient_id, dead.death_date.dt.to_period("M")])
    assert len(dead) > 100
    assert paid[last][covered[last]].mean() > 10 * paid[covered].mean()


def test_coverage_is_messy(files, months):
    spans, (covered, paid) = files["coverage"], months
    assert covered.any(axis=1).all()
    assert 0.2 < covered.all(axis=1).mean() < 0.5
    assert (covered.astype(int).diff(axis=1) == 1).sum(axis=1).max() > 1
    assert spans.end_date.isna().any() and (spans.end_date.dt.year == 9999).any()
    assert spans.duplicated().any()
    assert spans.drop_duplicates().dropna().duplicated(["patient_id", "end_date"]).any()
    assert not (spans.end_date < spans.start_date).any()
    assert 0 < paid.to_numpy()[~covered].sum() < 0.01 * paid.to_numpy().sum()


def test_dates_are_in_order(files):
    patients = files["patients"].set_index("patient_id")
    claims, fills = (files[name].join(patients, on="patient_id") for name in ("claims", "pharmacy"))
    assert claims.service_date.between(claims.birth_date, claims.end_date).all()
    assert (claims.paid_date - claims.end_date).dt.days.between(1, 90).all()
    assert not (claims.end_date > claims.death_date).any()
    assert not ((fills.fill_date > fills.death_date) | (fills.fill_date < fills.birth_date)).any()
    assert (claims.service_date.dt.quarter != claims.end_date.dt.quarter).any()


def test_a_line_recurs_only_as_a_reversal_or_a_later_version(files):
    claims = files["claims"].sort_values("paid_date").set_index(["claim_id", "line"])
    again = claims[claims.index.duplicated()]
    first = claims[~claims.index.duplicated()]
    before = first.loc[again.index]
    reversal = again.version == 1
    assert again.index.is_unique and reversal.any() and not reversal.all()
    assert (again.paid[reversal] == -before.paid[reversal]).all()
    assert (again.paid[~reversal] > 0).all() and (again.paid_date > before.paid_date).all()
    assert (first.paid > 0).all() and (first.version == 1).all()
    assert not first.reset_index().duplicated(["claim_id", "paid"]).any()
    assert first.groupby("claim_id").patient_id.nunique().max() == 1


def test_every_code_is_in_a_map_of_about_1300_groups(files, ccs):
    claims, ndc = files["claims"], files["pharmacy"].ndc
    diagnoses = pd.concat([claims.dx1, claims.dx2, claims.dx3]).dropna().drop_duplicates()
    assert ccs(diagnoses).notna().all() and ccs(diagnoses).nunique() > 275
    assert {"250.00", "25000"} <= set(diagnoses)
    assert claims.proc1.isin(files["proc"].code).all()
    assert ndc.str.fullmatch(r"\d{11}|\d{4}-\d{4}-\d{2}").all()
    assert 0 < ndc.str.contains("-").mean() < 1
    assert ndc.str.replace("-", "").str.zfill(11).isin(files["ndc"].code).all()
    assert (files["proc"].group.nunique(), files["ndc"].group.nunique()) == (231, 800)
    assert files["ndc"].code.duplicated().any()
    assert pd.concat([files["proc"], files["ndc"]]).label.str.contains("imulated").all()


@pytest.mark.parametrize("groups", [(49, 50), (127,), (128,), (98, 99)])
def test_chronic_conditions_foretell_cost(files, months, ccs, groups):
    covered, paid = months
    claims = files["claims"][files["claims"].service_date.dt.year == 2013]
    cost = paid[MONTHS[-12:]].sum(axis=1)[covered[MONTHS[-24:]].all(axis=1)]
    has = cost.index.isin(claims.patient_id[ccs(claims.dx1).isin(groups)])
    assert has.sum() > 100
    assert cost[has].mean() > 1.5 * cost[~has].mean()
