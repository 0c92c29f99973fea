"""The `shap/` folder of a run."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from clinrisk_cli.evaluation.scoring import Fitted
from clinrisk_cli.explanation import shap_values as shap
from clinrisk_cli.features.assembly import Prepared
from clinrisk_cli.report import plots
from clinrisk_cli.store.run_directory import Run

SHAP_SCHEMA = pa.schema(
    {"example_id": pa.int64(), "class": pa.string(), "feature": pa.string(), "value": pa.float64()}
)


def write_explanation(
    run: Run, data: Prepared, fitted: Fitted, size: int | None, seed: int, draw: bool
) -> pd.Series:
    """Write `shap/` for `size` of the last fold's test rows. Returns each input's importance."""
    if size == 0:
        return pd.Series(dtype=float)
    predictor, last = fitted.predictor, fitted.own()[-1]
    chosen = shap.sample(np.arange(len(last.rows)), size, seed)
    rows = last.rows[chosen]
    scale = shap.output_scale(predictor.classes)
    run.record(shap={"examples": len(rows), "fold": last.fold, "adds_up_to": scale})

    def write(prefix: str, explain: Callable) -> pd.Series:
        totals = []
        with pq.ParquetWriter(run / f"shap/{prefix}values.parquet", SHAP_SCHEMA) as file:
            for batch in shap.shap_values(explain, data.inputs, rows, predictor.classes):
                file.write_table(pa.Table.from_pandas(batch, SHAP_SCHEMA, preserve_index=False))
                totals.append(shap.totals(batch))
        importance = shap.importance(totals, len(rows))
        run.write_frame(f"shap/{prefix}importance.csv", importance)
        outputs = importance["class"].nunique(dropna=False)
        mean = importance.groupby("feature")["mean_abs_shap"].sum() / outputs
        if draw:
            plots.importance(run / f"shap/{prefix}importance.png", mean, scale, run.source)
        return mean.sort_values(ascending=False, kind="stable")

    overall = write("", predictor.explain)
    if predictor.explain_head(data.inputs[rows[:1]])[0]:
        write("head_", predictor.explain_head)
    if not draw:
        return overall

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
    return overall
