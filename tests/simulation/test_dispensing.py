import pandas as pd
import pytest

from clinrisk_cli.simulation.dispensing import write_dispensing

# Hijosa-Guzmán et al. (2024), section 2.1: patients a year, mean age, and the group's conditions.
PUBLISHED = {
    "5179": (144.5, 70.3, "HF"),
    "5192": (13_307.7, 58.6, "HT"),
    "5424": (2_782.2, 54.4, "DM"),
    "6190": (128.5, 74.1, "HF COPD"),
    "6191": (153.7, 73.4, "HF DM"),
    "6313": (4_061.7, 64.5, "HT DM"),
    "7060": (204.5, 76.6, "HF DM COPD"),
    "7080": (112.5, 76.3, "HF DM other"),
    "7081": (231.7, 80.7, "HF COPD other"),
    "7140": (3_606, 68.5, "HT DM other"),
}
RULE = ["7060", "7080", "7081", "7140", "6190", "6191", "6313", "5179", "5424", "5192"]
CCS = {"HF": [108], "HT": [98, 99], "DM": [49, 50], "COPD": [127], "other": [158, 101, 653]}


@pytest.fixture(scope="module")
def files(simulate):
    return simulate(write_dispensing, 10_000)


@pytest.fixture(scope="module")
def labels(files):
    labels = files["labels"].merge(files["patients"])
    return labels.assign(group=labels.label.str[:4], level=labels.label.str[0].astype(int))


def test_every_adult_has_a_code_for_each_year(labels):
    assert labels.label.str.fullmatch(r"\d{5}").all()
    years = labels.index_time.dt.strftime("%F").value_counts().to_dict()
    assert years == {f"{year}-01-01": 10_000 for year in range(2012, 2016)}
    assert (labels.birth_date <= "1993-01-01").all()


def test_groups_have_the_papers_shares_and_ages(labels):
    chronic = labels[labels.group.isin(PUBLISHED)]
    total = sum(patients for patients, _, _ in PUBLISHED.values())
    age = (chronic.index_time - chronic.birth_date).dt.days / 365.25 - 0.5
    for group, (patients, mean_age, _) in PUBLISHED.items():
        share, among = patients / total, chronic.group == group
        error = (share * (1 - share) / chronic.patient_id.nunique()) ** 0.5
        assert among.mean() == pytest.approx(share, abs=3 * error)
        assert age[among].mean() == pytest.approx(mean_age, abs=5)


def test_most_stay_some_worsen_and_a_few_improve(labels):
    change = labels.groupby("patient_id")["level"].diff().dropna()
    assert 0.002 < (change < 0).mean() < 0.02
    assert 0.05 < (change > 0).mean() < 0.15


def test_the_open_rule_mostly_gives_the_same_groups(files, labels, ccs):
    claims = files["claims"]
    assert ccs(claims.dx1).notna().all()
    has = {}
    for name, groups in CCS.items():
        first = claims[ccs(claims.dx1).isin(groups)].groupby("patient_id").service_date.min()
        has[name] = first.reindex(labels.patient_id).to_numpy() < labels.index_time
    by_rule = pd.Series("", labels.index)
    for group in reversed(RULE):
        by_rule[pd.DataFrame(has)[PUBLISHED[group][2].split()].all(axis=1)] = group
    agreement = (by_rule == labels.group).groupby(labels.group).mean()[RULE]
    assert agreement.min() > 0.8 and agreement.mean() < 0.99


@pytest.mark.parametrize(
    ("prefix", "typical", "other"),
    [
        ("A10", "5424", "5192"),
        ("C09", "5192", "5424"),
        ("C03C", "6191", "6313"),
        ("R03", "7060", "7080"),
    ],
)
def test_drugs_are_typical_of_groups_but_do_not_decide_them(files, labels, prefix, typical, other):
    fills = files["pharmacy"][files["pharmacy"].atc.str.startswith(prefix)]
    takes = labels.patient_id.isin(fills.patient_id.unique()).groupby(labels.group).mean()
    assert 0 < takes[other] < takes[typical] - 0.25 and takes[typical] < 0.98


def test_there_are_more_drugs_than_the_paper_selects(files):
    codes = files["pharmacy"].atc.drop_duplicates()
    assert len(codes) >= 161 and codes.str.fullmatch(r"[A-V]\d\d[A-Z]{2}\d\d").all()
