"""The files in which every training run reports how well it did, and why."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from clinrisk_cli.cohort.holding import TRAIN
from clinrisk_cli.evaluation import leaks, scoring
from clinrisk_cli.evaluation.scoring import Fitted
from clinrisk_cli.explanation import shap_values as shap
from clinrisk_cli.features.assembly import Prepared
from clinrisk_cli.report import plots, terminal
from clinrisk_cli.store.example_files import write_rows
from clinrisk_cli.store.run_directory import Run

SHAP_SCHEMA = pa.schema(
    {"example_id": pa.int64(), "class": pa.string(), "feature": pa.string(), "value": pa.float64()}
)


def write_results(
    run: Run, data: Prepared, fitted: Fitted, config: dict[str, Any], notes: list[str]
) -> None:
    """Write the predictions, metrics, explanations and report. `notes` join its summary."""
    options = config["options"]
    with run.stage("evaluate"):
        metrics = write_evaluation(run, data, fitted, options["target"])
        if (data.folds[-1].roles == TRAIN).any():
            notes = notes + audit_inputs(run, data, config["seed"])
    with run.stage("explain"):
        write_explanation(run, data, fitted, config["shap"]["examples"], config["seed"])
    table, tested = scoring.headline(metrics), len(fitted.tested()[0])
    title = f"{options['study']}: {options['target']} on {tested:,} test examples"
    rows = [[terminal.figure(cell) for cell in row] for row in table.itertuples()]
    run.record(summary={"title": title, "header": ["metric", *table], "rows": rows, "notes": notes})


def show_results(run: Run) -> None:
    """Print the closing table of a run whose results are written."""
    title, header, rows, notes = run.manifest["summary"].values()
    terminal.show(title, header, rows, *notes, f"Data: {run.source}.", f"Run: {run.folder}")


def write_evaluation(run: Run, data: Prepared, fitted: Fitted, target: str) -> pd.DataFrame:
    """Write the predictions, the metrics and their pictures, and return the metrics."""
    examples = data.examples
    _write_predictions(run, data, fitted)
    metrics = scoring.metric_table(fitted.scored, examples, target)
    run.write_frame("metrics.csv", metrics)
    rows, predictions = fitted.tested()
    counts = scoring.confusion_matrix(rows, predictions, examples)
    if counts is not None:
        run.write_csv("confusion_matrix.csv", ["actual", *counts], counts.itertuples())
        plots.confusion(run / "confusion_matrix.png", counts, run.source)
    if predictions.probability is not None:
        cases = examples.y[rows], predictions.probability, examples.weight[rows], examples.classes
        plots.curves(run.folder, *cases, run.source)
    return metrics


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
    columns["weight"] = examples.weight[rows]
    path = run / "predictions.parquet"
    write_rows(path, data.tables, examples, rows, columns, labels=("y_true", "y_pred"))


def audit_inputs(run: Run, data: Prepared, seed: int) -> list[str]:
    """Write `leaks.csv`. Returns a sentence for each leak, and one on the inputs that are lacking."""
    (roles, columns), examples = data.folds[-1], data.examples
    rows = shap.sample(np.flatnonzero(roles == TRAIN), leaks.ROWS, seed)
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


def write_explanation(
    run: Run, data: Prepared, fitted: Fitted, size: int | None, seed: int
) -> None:
    """Write `shap/` for `size` of the last fold's test rows."""
    predictor, last = fitted.predictor, fitted.own()[-1]
    chosen = shap.sample(np.arange(len(last.rows)), size, seed)
    rows = last.rows[chosen]
    scale = shap.output_scale(predictor.classes)
    run.record(shap={"examples": len(rows), "fold": last.fold, "adds_up_to": scale})

    def write(prefix: str, explain: Callable) -> None:
        totals = []
        with pq.ParquetWriter(run / f"shap/{prefix}values.parquet", SHAP_SCHEMA) as file:
            for batch in shap.shap_values(explain, data.inputs, rows, predictor.classes):
                file.write_table(pa.Table.from_pandas(batch, SHAP_SCHEMA, preserve_index=False))
                totals.append(shap.totals(batch))
        importance = shap.importance(totals, len(rows))
        run.write_frame(f"shap/{prefix}importance.csv", importance)
        plots.importance(run / f"shap/{prefix}importance.png", importance, scale, run.source)

    write("", predictor.explain)
    if predictor.explain_head(data.inputs[rows[:1]])[0]:
        write("head_", predictor.explain_head)

    highest = chosen[[last.predictions.score[chosen].argmax()]]
    [values] = shap.shap_values(
        predictor.explain, data.inputs, last.rows[highest], predictor.classes
    )
    if len(predictor.classes) > 2:
        predicted = predictor.classes[last.predictions.y[highest[0]]]
        values, scale = values[values["class"] == predicted], f"the logit of {predicted}"
    title = f"Example {last.rows[highest[0]]}: the highest scored of those explained"
    own = values.set_index("feature")["value"].drop(shap.BASE)
    plots.one_example(run / "shap/example.png", own, title, scale, run.source)
