"""The files in which a run reports how well its model did, and why."""

from typing import Any

import numpy as np
import pandas as pd

from clinrisk_cli.cohort.design import Cohort, Design, Period
from clinrisk_cli.cohort.holding import TRAIN
from clinrisk_cli.evaluation import curves, leaks, scoring
from clinrisk_cli.evaluation.bootstrap import Draws
from clinrisk_cli.evaluation.metrics import ALL, metric_table
from clinrisk_cli.evaluation.scoring import Fitted
from clinrisk_cli.evaluation.subgroups import Grouping, members, subgroups
from clinrisk_cli.explanation.shap_values import sample
from clinrisk_cli.features.assembly import Prepared
from clinrisk_cli.features.history import History
from clinrisk_cli.progress import working
from clinrisk_cli.report import result_plots, terminal
from clinrisk_cli.report.context import Context, Settings
from clinrisk_cli.report.disclosure import clear
from clinrisk_cli.report.document import write_report
from clinrisk_cli.report.figures import Figures
from clinrisk_cli.report.privacy import Privacy
from clinrisk_cli.report.shap_files import write_explanation
from clinrisk_cli.store.example_files import write_rows
from clinrisk_cli.store.run_directory import Run

CLOSING = (
    *("r2", "r2_capped", "mae", "rmse", "predictive_ratio", "interval_coverage"),
    *("auroc", "auprc", "brier", "calibration_slope", "precision", "recall", "f1", "accuracy"),
    *("min_sensitivity_precision", "rank_rmse", "rank_rmse_top10", "top10_dollars"),
)
CURVE_POINTS = 1000


def write_results(
    run: Run, data: Prepared, fitted: Fitted, config: dict[str, Any], notes: list[str]
) -> None:
    """Write the predictions, metrics, explanations and report.

    `notes` join the report's summary as they are, so they must hold no count, path or patient.
    """
    settings, examples, seed = Settings(**config["report"]), data.examples, config["seed"]
    options, audit = config["options"], []
    with run.stage("evaluate"), working("Evaluating"):
        cohort, period = Cohort(**config["cohort"]), Period(**config["period"])
        history = History(data.tables, examples, Design(cohort, period, config["history"]))
        groupings = subgroups(history, config["conditions"])
        sampling = {"resamples": settings.resamples, "seed": seed}
        metrics = metric_table(fitted, examples, groupings, target=options["target"], **sampling)
        run.write_frame("metrics.csv", metrics)
        _write_predictions(run, data, fitted)
        _write_confusion(run, data, fitted, settings.page)
        if examples.classes:
            _write_curves(run, data, fitted, groupings, settings.page, **sampling)
        if (data.folds[-1].roles == TRAIN).any():
            audit = _audit_inputs(run, data, seed)
    with run.stage("explain"):
        size = config["shap"]["examples"]
        importance = write_explanation(run, data, fitted, size, seed, settings.page)
    privacy, dollars = Privacy(settings.private), scoring.in_dollars(examples)
    exact = Figures(metrics, dollars)
    if settings.page:
        with run.stage("report"), working("Writing the report"):
            balanced, *_ = exact.numbers(exact.models[0], ALL, "balanced_threshold")
            cleared = clear(fitted, examples, groupings, balanced, privacy)
            shown = Figures(metrics, dollars, cleared.metrics) if privacy.on else exact
            facts = run, data, fitted, config, groupings, importance
            write_report(Context(*facts, privacy, cleared, shown), notes)
    tested, folds = len(fitted.test_rows()), len(data.folds)
    title = f"{options['study']}: {options['target']} on {tested:,} test examples"
    title += f", as the mean of {folds} folds" * (folds > 1)
    title += " (95% intervals)" * bool(settings.resamples)
    rows = [
        [metric, *(str(exact.text(model, ALL, metric)) for model in exact.models)]
        for metric in CLOSING
        if exact.measured(ALL, metric)
    ]
    header = ["metric", *exact.models]
    run.record(summary={"title": title, "header": header, "rows": rows, "notes": notes + audit})


def show_results(run: Run) -> None:
    """Print the closing table of a run whose results are written."""
    title, header, rows, notes = run.manifest["summary"].values()
    page = run / "report.html"
    places = [f"Report: {page}"] * page.exists() + [f"Run: {run.folder}"]
    terminal.show(title, header, rows, *notes, f"Data: {run.source}.", *places)


def _write_predictions(run: Run, data: Prepared, fitted: Fitted) -> None:
    examples, own = data.examples, fitted.own()
    rows, (predicted, probability) = scoring.pooled(own)
    sizes = [len(part.rows) for part in own]
    columns = {
        "fold": np.repeat([part.fold for part in own], sizes),
        "split": np.repeat([part.role for part in own], sizes),
        "y_true": examples.y[rows],
        "y_pred": predicted,
    }
    if probability is not None:
        columns |= {
            f"p_{c}": p for c, p in zip(examples.classes, probability.T.copy(), strict=True)
        }
    else:
        ends = [fitted.ranges(part, examples) for part in own]
        columns["y_low"], columns["y_high"] = np.concatenate(ends, axis=1)
    columns["weight"] = examples.weight[rows]
    path = run / "predictions.parquet"
    write_rows(path, data.tables, examples, rows, columns, labels=("y_true", "y_pred"))


def _write_confusion(run: Run, data: Prepared, fitted: Fitted, plots: bool) -> None:
    counts = scoring.confusion_matrix(*fitted.tested(), data.examples)
    if counts is not None:
        run.write_csv("confusion_matrix.csv", ["actual", *counts], counts.itertuples())
        if plots:
            result_plots.confusion(run / "confusion_matrix.png", counts, run.source)


def _write_curves(
    run: Run,
    data: Prepared,
    fitted: Fitted,
    groupings: list[Grouping],
    plots: bool,
    resamples: int,
    seed: int,
) -> None:
    """Thresholds and calibration, by class and group, on the test rows of all folds together."""
    examples, (rows, predictions) = data.examples, fitted.tested()
    draws = Draws.over(examples.patient[rows], resamples, seed)
    groups = {ALL: np.ones(len(rows), dtype=bool)} | members(groupings, rows)
    thresholds, bands, drawn = {}, {}, []
    for k in range(len(examples.classes) == 2, len(examples.classes)):
        name, everyone = examples.classes[k], scoring.against(rows, predictions, examples, k)
        order = np.argsort(everyone.risk)
        for group, member in groups.items():
            one = everyone.of(at := order[member[order]])
            thresholds[name, group] = curves.threshold_table(one, curves.THRESHOLDS)
            bands[name, group] = curves.calibration_table(
                one, curves.deciles(one.risk), draws.of(at)
            )
        if plots and 0 < everyone.case.sum() < len(rows):
            steps = np.linspace(0, 1, CURVE_POINTS)
            sides = everyone.risk, everyone.risk[everyone.case]
            cuts = np.unique([np.quantile(risk, steps, method="nearest") for risk in sides])
            table = curves.threshold_table(everyone.of(order), cuts)
            drawn.append(result_plots.Curves(name, table, bands[name, ALL]))
    for file, tables in (("thresholds.csv", thresholds), ("calibration.csv", bands)):
        run.write_frame(file, pd.concat(tables, names=["class", "group"]).reset_index([0, 1]))
    for name, draw in result_plots.CURVES.items() if plots else ():
        draw(run / f"{name}.png", drawn, run.source)


def _audit_inputs(run: Run, data: Prepared, seed: int) -> list[str]:
    """Write `leaks.csv`. Returns a sentence for each leak, and one on any lacking inputs."""
    (roles, columns), examples = data.folds[-1], data.examples
    rows = sample(np.flatnonzero(roles == TRAIN), leaks.ROWS, seed)
    found = leaks.find_leaks(data.inputs[rows].select(columns), examples.y[rows], examples.classes)
    run.write_csv("leaks.csv", leaks.Leak._fields, found)
    notes = [
        f"Possible leak: '{x.input}' all but decides {x.decides}, {x.where}." for x in found[:5]
    ]
    if len(found) > len(notes):
        notes.append(f"leaks.csv lists {len(found) - len(notes)} more.")
    unknown = np.isnan(data.inputs.static).all(axis=0)
    lacking = [data.inputs.columns.static[at].label for at in np.flatnonzero(unknown)]
    run.record(left_out=lacking, leaks=[leak.input for leak in found])
    return notes + [f"Left out, as the data lack them: {'; '.join(lacking)}."] * bool(lacking)
