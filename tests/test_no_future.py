"""Nothing that is known only later reaches an input, and no test label reaches a model."""

import numpy as np
import pandas as pd
import pytest
from random_plan import SPAN, corrections, cut_at, days, known_at, random_plan
from running import QUICK, predictions

KEY = ["patient_id", "index_time"]
RULE = ["target.index.every={setting:emergency}", "target.outcome={setting:inpatient}"]
STUDIES = {
    "cost": ["study=medicaid_pmpm"],
    "percentile": ["study=medicaid_pmpm", "target=pctl_pmpm", "period=month", "gap=1"],
    "paper cohort": ["study=medicaid_pmpm", "target=pctl_pmpm", "cohort=paper", "history=2"],
    "outcome": ["study=outcome", *RULE, "target.horizon=60days", "target.exclude_earlier=false"],
    "drugs": ["study=chronic_risk", "history=12"],
    "visits": ["study=hospital_choice"],
}
STUDIES |= {
    "rich cost": ["study=medicaid_pmpm", "features=rich", "period=half", "history=2"],
    "rich outcome": [*STUDIES["outcome"], "features=rich"],
    "rich visits": [*STUDIES["visits"], "features=rich"],
}


def another_future(plan, time, seed):
    """The same past, with later events deleted, changed and added, and other ends to coverage."""
    rng, past = np.random.default_rng(seed), cut_at(plan, time)
    # New claims are served before `time` too, as long as they are paid from then on.
    added = random_plan(seed + 100, size=70, first=time - pd.Timedelta(days=40), prefix="new")
    other = dict(past)
    for name in ("claims", "pharmacy", "labs"):
        kept = plan[name][known_at(plan[name]) >= time].sample(frac=0.5, random_state=rng)
        kept[kept.select_dtypes("float").columns] *= 2
        other[name] = pd.concat([past[name], kept, added[name][known_at(added[name]) >= time]])
    other["claims"] = pd.concat([other["claims"], corrections(rng, past["claims"], time)])
    ends = pd.Series(time + days(rng, 0, 900, len(past["coverage"])), past["coverage"].index)
    joiners = pd.DataFrame({"patient_id": added["patients"]["patient_id"], "start_date": time})
    other["coverage"] = pd.concat(
        [past["coverage"].fillna({"end_date": ends}), joiners.sample(frac=0.6, random_state=rng)]
    )
    patients = pd.concat([past["patients"], added["patients"][60:].assign(death_date=pd.NaT)])
    deaths = pd.Series(time + days(rng, 0, 400, 70), patients.index).where(rng.random(70) < 0.2)
    return other | {"patients": patients.fillna({"death_date": deaths})}


def inputs_of(work, plan, study):
    frame, _ = work.examples(*study, *work.write(**plan), *SPAN)
    frame = frame.drop(columns=["y", "weight"])
    # Two visits on one day share a key, and which of them comes first is of no account.
    return frame[~frame.index.duplicated(keep=False)]


def differing(first, second):
    """How many shared examples differ. A column that only one has must be empty in it."""
    first, second = first.align(second, join="inner", axis=0)
    assert len(first) > 20
    first, second = first.align(second, axis=1, fill_value=0)
    return int((~np.isclose(first, second, rtol=0, atol=0, equal_nan=True)).any(axis=1).sum())


@pytest.mark.parametrize(("seed", "time"), [(0, "2012-07-01"), (1, "2013-01-01")])
@pytest.mark.parametrize("study", STUDIES)
def test_inputs_ignore_what_is_known_later(work, study, seed, time):
    plan, time = random_plan(seed), pd.Timestamp(time)
    other = another_future(plan, time, seed)
    before, after = (inputs_of(work, p, STUDIES[study]) for p in (plan, other))
    assert differing(before, after) > 0  # the later examples do see the change
    if "visits" in study:  # a visit's own fields are inputs by design, though it is paid later
        own = [frame.filter(regex="^ccs:|surgery|emergency") for frame in (before, after)]
        before = before.loc[own[0].reset_index().merge(own[1].reset_index()).set_index(KEY).index]
    assert differing(before.query("index_time <= @time"), after) == 0


@pytest.mark.parametrize("model", QUICK)
def test_test_labels_do_not_change_the_model(work, model):
    plan = random_plan(2)
    claims = plan["claims"].copy()
    tested = claims["service_date"] >= "2013-10-01"
    claims.loc[tested, "paid"] = np.random.default_rng(0).lognormal(7, 1, tested.sum()).round(2)
    study = [
        "train",
        "study=medicaid_pmpm",
        "target=pctl_pmpm",
        "shap.examples=2",
        *QUICK[model],
        *SPAN,
    ]
    first, second = (work.run(*study, *work.write(**p)) for p in (plan, plan | {"claims": claims}))
    changed = predictions(first)["y_true"] != predictions(second)["y_true"]
    assert set(predictions(first)["split"][changed]) == {"test"}
    assert predictions(first)["y_pred"].equals(predictions(second)["y_pred"])
    weights = [(run / "model/model.safetensors").read_bytes() for run in (first, second)]
    assert weights[0] == weights[1]
