"""Extra outputs that describe a run's examples. Each says what of it is safe to pass on."""

import numpy as np
import pandas as pd

from clinrisk_cli.cohort.examples import ages, patient_column
from clinrisk_cli.cohort.holding import TEST, UNUSED
from clinrisk_cli.cohort.matching import EventRule, Events, merged_stays, unreversed
from clinrisk_cli.evaluation.scoring import Fitted
from clinrisk_cli.features.assembly import Prepared
from clinrisk_cli.report.disclosure import clear
from clinrisk_cli.report.privacy import Privacy
from clinrisk_cli.report.suiting import CLASSES, only_for
from clinrisk_cli.store.run_directory import Run

PRIVACY = Privacy(on=True)


def shareable(run: Run, data: Prepared, fitted: Fitted) -> None:
    """The test metrics, of everyone and of each class, that a private report may show."""
    cleared = clear(fitted, data.examples, [], np.nan, PRIVACY)
    run.write_csv("shareable.csv", ["model", "group", "metric"], sorted(cleared.metrics))


def classes(run: Run, data: Prepared, fitted: Fitted) -> None:
    """The size, age and sex of each class. `test` counts the last fold's test examples."""
    examples, roles = data.examples, data.folds[-1].roles
    age, sex = ages(data.tables, examples.patient, examples.index_time), _sex(data)
    members = {name: examples.y == k for k, name in enumerate(examples.classes)}
    shown = PRIVACY.groups(examples.patient, (sex == "F").astype(int), members, give_up=max)
    rows = [
        {
            "class": name,
            "patients": len(np.unique(examples.patient[at])),
            "examples": at.sum(),
            "per_index_time": at.sum() / len(np.unique(examples.index_time)),
            "design": np.count_nonzero(at & ~np.isin(roles, [TEST, UNUSED])),
            "test": np.count_nonzero(at & (roles == TEST)),
            "age_mean": pd.Series(age[at]).mean(),
            "age_sd": pd.Series(age[at]).std(),
            "women_pct": 100 * pd.Series(sex[at & (sex != "")] == "F").mean(),
            "common": not PRIVACY.few(examples.patient[at]),
            "safe": name in shown and not PRIVACY.few(examples.patient[at & ~np.isnan(age)]),
        }
        for name, at in members.items()
    ]
    if rows:
        run.write_frame("classes.csv", pd.DataFrame(rows))


def static_inputs(run: Run, data: Prepared, fitted: Fitted) -> None:
    """Each static input's mean and standard deviation over the examples where it is known."""
    rows = []
    for feature, column in zip(data.inputs.columns.static, data.inputs.static.T, strict=True):
        known = pd.Series(column, dtype=float).dropna()
        # A flag's mean is a ratio of two counts.
        cell = np.where(np.isnan(column), 2, column != 0 if known.isin([0, 1]).all() else 0)
        safe = not PRIVACY.any_few(data.examples.patient, cell)
        rows.append((feature.name, feature.label, known.mean(), known.std(), safe))
    run.write_csv("static_inputs.csv", ["name", "label", "mean", "sd", "safe"], rows)


@only_for(CLASSES)
def stay_lengths(run: Run, data: Prepared, fitted: Fitted, *, events: Events) -> None:
    """By class and sex, the mean days of the last stay that began by the index time."""
    examples, db = data.examples, data.tables.db
    claims = EventRule.from_config(events, "the stays' events").events(data.tables, "stay_codes")
    stays = merged_stays(data.tables, unreversed(f"(FROM {claims} WHERE superseded_at IS NULL)"))
    labelled = {"class": np.array(examples.classes)[examples.y], "sex": _sex(data)}
    db.register("labelled", {"patient": examples.patient, "at": examples.index_time} | labelled)
    lengths = db.sql(
        f"""SELECT class::VARCHAR AS class, sex::VARCHAR AS sex,
                   count(DISTINCT patient) AS patients,
                   avg(date_diff('day', time, end_time)) AS days
            FROM labelled ASOF JOIN (SELECT *, time AS "at" FROM {stays}) USING (patient, "at")
            WHERE NOT is_open AND end_time > time GROUP BY ALL ORDER BY ALL"""
    ).df()
    if len(lengths):
        run.write_frame("stay_lengths.csv", lengths)


def _sex(data: Prepared) -> np.ndarray:
    """Of each example; empty where it is not known."""
    if "sex" not in data.tables.static_fields:
        return np.full(len(data.examples), "")
    return np.ma.filled(patient_column(data.tables, "sex"), "").astype(str)[data.examples.patient]
