"""The sections of a report that say how well the model did, for whom, and why."""

from collections.abc import Iterable

import numpy as np

from clinrisk_cli.evaluation import curves, scoring
from clinrisk_cli.evaluation.bootstrap import Draws
from clinrisk_cli.evaluation.metrics import ALL, BY_DECILE, DIFFERENCE, class_group
from clinrisk_cli.evaluation.ranking import TOPS
from clinrisk_cli.evaluation.subgroups import DECILE
from clinrisk_cli.report import result_plots
from clinrisk_cli.report.context import Context
from clinrisk_cli.report.disclosure import class_names, common_inputs
from clinrisk_cli.report.figures import LABELS, UNDEFINED, WITHHELD, Figure, percent
from clinrisk_cli.report.page import Bar, Parts, Row, Section, Table, embedded

MOST_INPUTS = 15
BANDS = *np.arange(1, 10) / 10, 0.97  # a calibration band starts at the cleared cut nearest each
ON_DOLLARS = (
    "Dollars are per member per month. A few very costly members can sway uncapped squared errors, "
    "and so R², by more than the intervals show; the capped R² and the absolute error are steadier."
)
LEFT_OUT = " Rows that rest on few patients, or would give such rows away, are left out."


def comparison(context: Context, title: str, metrics: Iterable[str], note: str = "") -> Table:
    figures = context.figures
    if context.data.examples.classes:  # their thresholds tell who is caught
        metrics = [metric for metric in metrics if not metric.endswith("_members")]
    rows: list[Row] = [
        [LABELS[metric], *(figures.text(model, ALL, metric) for model in figures.models)]
        for metric in metrics
        if figures.measured(ALL, metric)
    ]
    header = [f"Model ({context.model})", *map(str.capitalize, figures.models[1:])]
    return Table(title, ["", *header], rows, note)


def results(context: Context) -> Section:
    examples = context.data.examples
    metrics = [name for name in LABELS if name not in ("mean_actual", "prevalence", "mean_risk")]
    note = "In brackets: 95% intervals, from resampling the test patients. " * bool(
        context.config["report"]["resamples"]
    )
    if examples.classes:
        note += "Recall, precision, specificity, F1 and accuracy are of the predicted class, which "
        note += "has the least expected cost. A calibrated model has slope 1 and intercept 0."
        note += " All but accuracy are plain means over the classes." * (len(examples.classes) > 2)
    elif scoring.in_dollars(examples):
        note += ON_DOLLARS
    parts: Parts = [comparison(context, "On test rows", metrics, note)]
    parts += _classes(context) if examples.classes else _numbers(context)
    return Section("Results", parts + _confusion(context))


def _numbers(context: Context) -> Parts:
    figures, model, source = context.figures, context.model, context.run.source
    names = {f"{DECILE}={at}": str(at) for at in range(1, 11)}
    names = {group: name for group, name in names.items() if _shown(context, group, "mean_actual")}
    pictures = []
    if names:
        predicted, actual = (
            np.array([figures.numbers(model, group, metric) for group in names])
            for metric in ("mean_predicted", "mean_actual")
        )
        unit = ", $ a month" * scoring.in_dollars(context.data.examples)
        title = "Actual against predicted, by predicted decile"
        pictures.append(
            embedded(title, result_plots.deciles, predicted[:, 0], actual, unit, source)
        )
    if tops := [k for k in TOPS if _shown(context, ALL, f"top{k}_dollars")]:
        caught = {
            name: {k: figures.numbers(name, ALL, f"top{k}_dollars") for k in tops}
            for name in figures.models
            if name != DIFFERENCE
        }
        pictures.append(embedded("Dollars caught", result_plots.top_lists, caught, source))
    metrics = [metric for metric in BY_DECILE if figures.measured(ALL, metric)]
    rows: list[Row] = [[name, *_row(context, group, metrics)] for group, name in names.items()]
    header = ["Decile", *(LABELS[metric] for metric in metrics)]
    note = "Decile 10 has the highest predictions." + LEFT_OUT * context.privacy.on
    return [pictures, Table("By predicted decile", header, rows, note)]


def _classes(context: Context) -> Parts:
    examples, (rows, predictions) = context.data.examples, context.fitted.tested()
    resamples, seed = context.config["report"]["resamples"], context.config["seed"]
    draws, several = Draws.over(examples.patient[rows], resamples, seed), len(examples.classes) > 2
    drawn = []
    for k, cuts in context.cleared.cuts.items():
        one = scoring.against(rows, predictions, examples, k)
        wanted = np.quantile(one.risk, BANDS)
        bands = (
            np.unique(cuts[np.abs(cuts[:, None] - wanted).argmin(axis=0)]) if len(cuts) else cuts
        )
        tables = curves.threshold_table(one, cuts), curves.calibration_table(one, bands, draws)
        drawn.append(result_plots.Curves(examples.classes[k], *tables))
    if not drawn:
        return ["No class has enough test patients for curves or a table of thresholds."]
    pictures = [
        embedded(name.replace("_", " "), draw, drawn, context.run.source)
        for name, draw in result_plots.CURVES.items()
    ]
    parts: Parts = [pictures[:2], pictures[2:]]
    if several:
        metrics = ["prevalence", "auroc", "auprc", "calibration_slope", "calibration_intercept"]
        metrics += ["recall", "precision"]
        by_class: list[Row] = [
            [name, *_row(context, class_group(name), metrics)] for name, *_ in drawn
        ]
        header = ["Class", *(LABELS[metric] for metric in metrics)]
        note = LEFT_OUT.strip() * (len(drawn) < len(examples.classes))
        parts.insert(0, Table("Each class against the rest", header, by_class, note))
    return [*parts, _thresholds(drawn, context.privacy.on, several)]


def _thresholds(drawn: list[result_plots.Curves], private: bool, several: bool) -> Table:
    rows = []
    for name, table, _ in drawn:
        divides = table["flagged_share"].between(0, 0.9, inclusive="right")
        table = table[table["threshold"].isin(curves.THRESHOLDS) & divides]
        table = table.drop_duplicates("flagged", keep="last")
        if len(table) > (most := 4 if several else 10):
            table = table.iloc[np.linspace(0, len(table) - 1, most).round().astype(int)]
        rows += [[f"Class {name}"]] * (several and len(table) > 0)
        rows += [
            [
                f"{100 * row.threshold:g}%",
                *map(percent, (row.flagged_share, row.recall, row.specificity, row.precision)),
                f"{row.number_needed_to_evaluate:,.1f}" if row.recall else UNDEFINED,
            ]
            for row in table.itertuples()
        ]
    header = [
        "Risk at least",
        "Flagged",
        "Recall",
        "Specificity",
        "Precision",
        "Needed to evaluate",
    ]
    note = "The number needed to evaluate is how many flagged patients it takes to find one case."
    return Table("If those above a threshold are flagged", header, rows, note + LEFT_OUT * private)


def _confusion(context: Context) -> Parts:
    examples, privacy = context.data.examples, context.privacy
    counts = scoring.confusion_matrix(*context.fitted.tested(), examples)
    if counts is None:
        return []
    names = list(counts) if examples.spend else class_names(examples, privacy)
    rows = [
        [name, *map(privacy.count, row)]
        for name, row in zip(names, counts.to_numpy().tolist(), strict=True)
    ]
    note = "The folds are added up." * (len(context.data.folds) > 1)
    return [Table("Test examples, actual against predicted", ["Actual", *names], rows, note)]


def subgroups(context: Context) -> Section:
    examples, tested = context.data.examples, context.fitted.test_rows()
    if not examples.classes:
        key = "predictive_ratio" if scoring.in_dollars(examples) else "mean_predicted"
        metrics = ["mean_actual", key, "r2", "mae", "interval_coverage"]
    elif len(examples.classes) == 2:
        metrics = ["prevalence", "mean_risk", "auroc", "calibration_slope", "recall", "precision"]
    else:
        metrics = ["auroc", "auprc", "brier", "calibration_slope"]
    metrics = [metric for metric in metrics if context.figures.measured(ALL, metric)]
    rows: list[Row] = []
    heading = None
    for grouping in context.groupings:
        members = grouping.members(tested)
        for value in grouping.values:
            if _shown(context, group := grouping.name(value), metrics[0]):
                if heading != grouping.title:
                    rows.append([heading := grouping.title])
                size = context.privacy.count(int(members[group].sum()))
                rows.append([value, size, *_row(context, group, metrics)])
    header = ["Group", "Examples", *(LABELS[metric] for metric in metrics)]
    note = "metrics.csv has every metric of every group." + LEFT_OUT * context.privacy.on
    note += " Figures are means over the classes that a group has." * (len(examples.classes) > 2)
    lead = (
        "A model can do well overall and badly for a group. Among many groups, a few will stand "
        "out by chance."
        if rows
        else "No subgroup has enough test patients to be shown."
    )
    return Section("Subgroups", [lead, Table("The model, by subgroup", header, rows, note)])


def explanations(context: Context) -> Section:
    if context.config["shap"]["examples"] == 0:
        return Section("Explanations", ["None were asked for."])
    importance = context.importance[context.importance > 0]
    labels = common_inputs(context.data, list(importance.index[: 3 * MOST_INPUTS]), context.privacy)
    top = importance[labels[:MOST_INPUTS]]
    digits = ",.0f" if top.max() >= 100 else "#.3g"
    rows: list[Row] = [
        [str(label), Bar(f"{size:{digits}}", size / top.max())] for label, size in top.items()
    ]
    scale = "log-odds" if context.data.examples.classes else "predicted value"
    lead = (
        f"How far each input moves the {scale}, up or down, on average over a sample of test "
        "examples. These are associations that the model uses, not causes."
        if rows
        else "No input that can be shown moves the predictions."
    )
    note = "Inputs that few patients have are not named." * context.privacy.on
    table = Table("What moves the predictions most", ["Input", "Mean absolute SHAP"], rows, note)
    return Section("Explanations", [lead, table])


def _shown(context: Context, group: str, metric: str) -> bool:
    figure = context.figures.text(context.model, group, metric)
    return context.figures.measured(group, metric) and figure.value != WITHHELD


def _row(context: Context, group: str, metrics: list[str]) -> list[Figure]:
    return [context.figures.text(context.model, group, metric) for metric in metrics]
