"""Outputs that a study asks for by name, under `extras`."""

import numpy as np
import pandas as pd

from clinrisk_cli.cohort.holding import TRAIN
from clinrisk_cli.evaluation.scoring import Fitted
from clinrisk_cli.explanation.shap_values import sample
from clinrisk_cli.explanation.timeline import timelines
from clinrisk_cli.features.assembly import Prepared
from clinrisk_cli.features.drugs import Decay
from clinrisk_cli.features.imputers import Imputer, compare_imputers
from clinrisk_cli.features.selection import drug_profiles
from clinrisk_cli.models.fitting import Recipe, bootstrap_refits, learning_rows
from clinrisk_cli.report import plots
from clinrisk_cli.report.suiting import A_NUMBER, CLASSES, RISK_GROUPS, only_for
from clinrisk_cli.settings import Count, Several
from clinrisk_cli.store.run_directory import Run


def imputer_errors(
    run: Run, data: Prepared, fitted: Fitted, *, imputers: dict[str, Imputer]
) -> None:
    """How well each imputer restores hidden lab results of the training rows."""
    (roles, columns), seed = data.folds[-1], fitted.predictor.model.seed
    for imputer in imputers.values():
        imputer.seed = seed
    train = data.inputs[roles == TRAIN].select(columns)
    run.write_frame("imputers.csv", compare_imputers(imputers, train, seed=seed))


@only_for(CLASSES)
def profiles(
    run: Run, data: Prepared, fitted: Fitted, *, year: Count, window: Count, decay: Decay | None
) -> None:
    """The percentage of each class's training examples with each drug in a year."""
    (roles, columns), classes = data.folds[-1], data.examples.classes
    train, y = data.inputs[roles == TRAIN], data.examples.y[roles == TRAIN]
    if drugs := train.columns.counts:
        shares = drug_profiles(train, y, len(classes), year=year, window=1 if decay else window)
        selected = {drug.name for drug in columns.counts}
        rows = [
            (drug.name, drug.label, drug.name in selected, *shares[:, at])
            for at, drug in enumerate(drugs)
        ]
        run.write_csv("drug_profiles.csv", ["code", "label", "selected", *classes], rows)
        codes = [drug.name.partition(":")[2] for drug in drugs]
        plots.drug_profiles(run / "drug_profiles.png", shares, classes, codes, run.source)


@only_for(RISK_GROUPS)
def level_flows(run: Run, data: Prepared, fitted: Fitted) -> None:
    """How many patients move between each pair of levels from one year to the next."""
    flows = data.tables.db.sql(
        """SELECT this.year, this.level AS from_level, next.level AS to_level, count(*) AS patients
           FROM risk_years this JOIN risk_years next
             ON next.patient = this.patient AND next.year = this.year + 1
           GROUP BY ALL ORDER BY ALL"""
    ).df()
    run.write_frame("level_flows.csv", flows)
    plots.level_flows(run / "level_flows.png", flows, run.source)


@only_for(RISK_GROUPS)
def worsening(run: Run, data: Prepared, fitted: Fitted) -> None:
    """Test patients at level 5 or 6, at their last index time, by their risk of a higher level."""
    examples, last = data.examples, fitted.own()[-1]
    assert last.predictions.probability is not None
    level_of_class = np.array(examples.severity)
    before = examples.fields["level_before"][last.rows]
    columns = {
        "patient": examples.patient[last.rows],
        "index_time": examples.index_time[last.rows],
        "level_before": before,
        "p_worse": (last.predictions.probability * (level_of_class > before[:, None])).sum(axis=1),
        "level_after": level_of_class[examples.y[last.rows]],
    }
    data.tables.db.register("worsening", columns)
    ranked = data.tables.db.sql(
        """SELECT patient_id, index_time, level_before, p_worse, level_after,
                  row_number() OVER (ORDER BY p_worse DESC, patient) AS rank
           FROM (FROM worsening QUALIFY index_time = max(index_time) OVER (PARTITION BY patient))
           JOIN patients USING (patient) WHERE level_before IN (5, 6) ORDER BY rank"""
    )
    run.write_csv("worsening.csv", ranked.columns, ranked.fetchall())


@only_for(A_NUMBER)
def stability(
    run: Run, data: Prepared, fitted: Fitted, *, patients: Count, refits: Several
) -> None:
    """How far some test examples' predictions and contributions move over bootstrap refits."""
    predictor = fitted.predictor
    recipe, rows = Recipe(predictor.model, predictor.imputer), learning_rows(data, data.folds[-1])
    again = list(bootstrap_refits(recipe, *rows, (), refits))
    chosen = sample(fitted.own()[-1].rows, patients, predictor.model.seed)
    scores = np.array([refit.predict(data.inputs, chosen).y for refit in again])
    run.write_csv(
        "refit_scores.csv",
        ["example_id", "refit_mean", "refit_sd"],
        zip(chosen, scores.mean(axis=0), scores.std(axis=0, ddof=1), strict=True),
    )
    tables = list(timelines(predictor, data.inputs[chosen], np.ones(1), again))
    joined = pd.concat(tables, keys=chosen, names=["example_id"])
    run.write_frame("timelines.csv", joined.reset_index(0))
