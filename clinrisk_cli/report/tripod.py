"""The items of the TRIPOD+AI reporting guideline that a run can answer."""

from typing import Any

from clinrisk_cli.cohort.holding import TRAIN
from clinrisk_cli.evaluation.subgroups import AGE_SEX
from clinrisk_cli.models.calibration import Calibration
from clinrisk_cli.report import summary
from clinrisk_cli.report.context import Context
from clinrisk_cli.report.page import Section, Table

FOR_AUTHORS = (
    "A run cannot supply the rest: background and aims, the care setting, why this sample size, "
    "ethical approval, funding, registration, patient involvement, interpretation, limits, and "
    "how the model would be used."
)


def checklist(context: Context) -> Section:
    config, predictor, examples = context.config, context.fitted.predictor, context.data.examples
    options, columns = config["options"], predictor.columns
    trained = (context.data.folds[-1].roles == TRAIN).any()
    fields = dict.fromkeys(g.title.lower() for g in context.groupings if g.field != AGE_SEX)
    resamples = config["report"]["resamples"]
    kinds = {"fixed": columns.static, "measured": columns.values, "counted": columns.counts}
    if examples.classes:
        imbalance = f"Sampler: {options['sampler']}. Training rows were "
        imbalance += f"{'' if config['cost_sensitive'] else 'not '}weighted by class."
        output = "A probability for each class, and the class with the least expected cost."
    else:
        imbalance, output = "Does not apply to a number.", "A number on the outcome's scale."
    items = [
        ("5", "Data", f"{context.run.source[:1].upper()}{context.run.source[1:]}."),
        ("6", "Who is eligible", f"{'; '.join(step.rule for step in examples.flow).capitalize()}."),
        (
            "7",
            "Preparing the data",
            "Each row is typed, checked and accounted for: see Data quality.",
        ),
        ("8", "Outcome", f"The model predicts {summary.outcome(context)}."),
        (
            "9",
            "Predictors",
            f"The set '{options['features']}', with {', '.join(k for k, has in kinds.items() if has) or 'no'} "
            f"inputs, reaching back to {columns.steps[0]}."
            + " They use only what was known at the index time."
            * (config["protocol"] != "paper"),
        ),
        ("10, 20, 21", "Sample size", "See Cohort and Patients."),
        (
            "11",
            "Missing data",
            f"Filled by the imputer '{options['imputer']}', fitted on training rows."
            if predictor.imputer
            else "No imputer: the model handles unknown values itself.",
        ),
        (
            "12, 16",
            "Training and test",
            f"Split: {options['split']}. " * bool(trained) + summary.separation(context),
        ),
        ("12, 22", "Model", f"{context.model}{_settings(config['model'])}. Seed {config['seed']}."),
        (
            "12, 23",
            "Performance",
            f"See Results. The baseline is {summary.baseline(context)}."
            + f" Intervals are from {resamples:,} resamples of the test patients."
            * bool(resamples),
        ),
        (
            "12, 24",
            "Recalibration",
            "None." if predictor.calibration == Calibration() else "On validation rows.",
        ),
        ("13", "Class imbalance", imbalance),
        (
            "14",
            "Fairness",
            f"Judged by {', '.join(fields)}: see Subgroups."
            if fields
            else "The data have no subgroups.",
        ),
        ("15", "Output", output),
        (
            "18",
            "Code",
            f"clinrisk {context.run.manifest['versions']['clinrisk']}. The run's config.yaml repeats it.",
        ),
    ]
    table = Table("What this run can answer", ["Item", "Topic", "This run"], items, FOR_AUTHORS, 3)
    return Section("TRIPOD+AI", [table])


def _settings(model: dict[str, Any]) -> str:
    """Numbers only, since a text could be a path."""
    numbers = [f"{name}={value}" for name, value in model.items() if isinstance(value, int | float)]
    return f" ({', '.join(numbers)})" * bool(numbers)
