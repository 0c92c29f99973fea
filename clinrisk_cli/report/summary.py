"""The top of a report: what was predicted for whom, how well, and what to beware of."""

import numpy as np

from clinrisk_cli.cohort.holding import TEST, TRAIN
from clinrisk_cli.data.quality import WARNING
from clinrisk_cli.evaluation.metrics import ALL, DIFFERENCE
from clinrisk_cli.evaluation.scoring import BASELINE, in_dollars
from clinrisk_cli.report.context import Context
from clinrisk_cli.report.disclosure import class_names, common_inputs
from clinrisk_cli.report.figures import LABELS, WITHHELD
from clinrisk_cli.report.page import Parts, Section
from clinrisk_cli.report.privacy import STEP
from clinrisk_cli.report.result_sections import ON_DOLLARS, comparison

HEADLINE = (
    *("r2", "r2_capped", "mae", "predictive_ratio", "auroc", "auprc", "brier"),
    *("top10_dollars", "top10_members"),
)
MEANING = {
    "r2": "R² is the share of the outcome's variance that the predictions explain.",
    "auroc": "AUROC is the chance that a case is ranked above a non-case; 0.5 is a coin toss.",
}
RULE = "index", "window", "gap", "horizon", "outcome", "classes"


def warnings(context: Context) -> list[str]:
    facts, privacy, found = context.run.manifest, context.privacy, []
    if facts["simulated"]:
        found.append("The data are simulated. These figures say nothing about real patients.")
    elif not privacy.on:
        found.append(
            "Counts are exact and small groups are shown. Pass this on only if the data are public."
        )
    if context.config["protocol"] == "paper":
        found.append(
            "This run follows a published set-up, flaws included (protocol=paper). Such a set-up "
            "can leak the outcome or drop the sickest patients. Do not plan care by these figures."
        )
    if leaks := facts.get("leaks"):
        named = "; ".join(common_inputs(context.data, leaks[:5], privacy))
        found.append(
            "Possible leak: an input all but decides the outcome by itself, so the results may be "
            f"far too good. Check {named or 'leaks.csv'}."
        )
    return found


def summary(context: Context, notes: list[str]) -> Section:
    examples, privacy = context.data.examples, context.privacy
    rows = context.fitted.test_rows()
    patients, folds = (
        int(np.count_nonzero(np.bincount(examples.patient[rows]))),
        len(context.data.folds),
    )
    what = (
        f"The model predicts {outcome(context)}. It was tested on {privacy.count(len(rows))} "
        f"examples of {privacy.count(patients)} patients, from {context.run.source}. "
        f"{separation(context)}"
    ) + " Each figure is the mean over the folds." * (folds > 1)
    parts: Parts = [
        what,
        _verdict(context),
        comparison(context, "On test rows", HEADLINE, _key(context)),
    ]
    if interval := context.fitted.interval(examples):
        covered = context.figures.text(context.model, ALL, "interval_coverage")
        if covered.value != WITHHELD:
            parts.append(
                f"Each prediction comes with a range that should hold the outcome "
                f"{interval.level:.0%} of the time. On test rows it did for {covered}."
            )
    if examples.spend:
        parts.append(
            "Cost is not need. People with less access to care cost less when they are as ill, so "
            "a list ranked by cost passes them over, however well it predicts their cost."
        )
    checks = context.data.tables.db.sql('SELECT "check" FROM quality').fetchall()
    if any(check.startswith(WARNING) for (check,) in checks):
        parts.append("Reading the data raised warnings: see Data quality.")
    if lacking := context.run.manifest.get("left_out"):
        notes = [*notes, f"Left out, as the data lack them: {'; '.join(lacking)}."]
    return Section("Summary", [*parts, *notes])


def outcome(context: Context) -> str:
    config, examples = context.config, context.data.examples
    name = config["options"]["target"]
    text = config["report"]["outcomes"].get(name, f"the outcome '{name}'")
    if examples.spend:
        period = config["period"]
        unit = "half-year" if period["unit"] == "half" else period["unit"]
        span = unit if period["length"] == 1 else f"{period['length']} {unit}s"
        text += f", for the next {span}" + f" after a gap of {config['gap']} months" * bool(
            config["gap"]
        )
        return text + " (its predictions are not dollars)" * (
            not in_dollars(examples) and not examples.classes
        )
    rule = [f"{key}: {said}" for key in RULE if (said := _spelled(config["target"].get(key)))]
    if examples.classes and examples.classes != ("0", "1"):
        rule.append(f"one of {', '.join(dict.fromkeys(class_names(examples, context.privacy)))}")
    return text + f" ({'; '.join(rule)})" * bool(rule)


def _spelled(setting: object) -> str:
    if isinstance(setting, dict):
        return ", ".join(f"{k} {said}" for k, v in setting.items() if (said := _spelled(v)))
    if isinstance(setting, list):
        return " or ".join(map(_spelled, setting))
    return str(setting or "")


def separation(context: Context) -> str:
    """How the test rows stand to the training rows, as the rows themselves show."""
    examples, roles = context.data.examples, context.data.folds[-1].roles
    train, test = roles == TRAIN, roles == TEST
    if not train.any():
        return "The model was fitted in an earlier run."
    if not np.isin(examples.patient[test], examples.patient[train]).any():
        return "None of these patients was used in training."
    if examples.index_time[train].max() < examples.index_time[test].min():
        return "The test examples come later than all training examples, as in real use."
    return "Some of these patients were also used in training, which flatters the model."


def baseline(context: Context) -> str:
    parts = [part for part in context.fitted.parts() if part.model == BASELINE]
    if any(np.ptp(part.predictions.score) > 1e-12 for part in parts):
        return "a line through the last period's value"
    return "the same prediction for everyone"


def _verdict(context: Context) -> str:
    figures, metric = context.figures, "auroc" if context.data.examples.classes else "r2"
    if np.isnan(figures.numbers(context.model, ALL, metric)[0]):
        return "The test rows are too few, or too much alike, to say how well the model does."
    own, rival = (figures.text(name, ALL, metric) for name in (context.model, BASELINE))
    _, low, high = figures.numbers(DIFFERENCE, ALL, metric)
    if np.isnan(low):
        verdict = "There is no interval to tell whether the model beats"
    elif low <= 0 <= high:
        verdict = "These test rows cannot tell the model apart from"
    else:
        verdict = f"The model does {'better' if low > 0 else 'worse'} than"
    text = (
        f"{verdict} the baseline, which is {baseline(context)}: its {LABELS[metric]} is {own}, "
        f"against {rival.value}. {MEANING[metric]}"
    )
    classes = context.data.examples.classes
    if len(classes) > 2:
        text += " It is averaged over the classes"
        text += ", some of which have few test patients or none" * (
            len(context.cleared.cuts) < len(classes)
        )
        text += "."
    return text


def _key(context: Context) -> str:
    key = "In brackets: 95% intervals." * bool(context.config["report"]["resamples"])
    key += f" {ON_DOLLARS}" * in_dollars(context.data.examples)
    return key + context.privacy.on * (
        f" To protect patients, every count here is rounded down to a multiple of {STEP}, "
        "totals of dollars keep three digits, and figures that rest on few patients are withheld."
    )
