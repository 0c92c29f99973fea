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
    options = config["options"]
    trained = (context.data.folds[-1].roles == TRAIN).any()
    fields = dict.fromkeys(g.title.lower() for g in context.groupings if g.field != AGE_SEX)
    resamples = config["report"]["resamples"]
    if examples.classes:
        imbalance = f"Sampler: {options['sampler']}. Training rows were "
        imbalance += f"{'' if config['cost_sensitive'] else 'not '}weighted by class."
        output = "A probability for each class, and the class with the least expected cost."
    else:
        imbalance, output = "Does not apply to a number.", "A number on the outcome's scale."
    source, version = context.run.source, context.run.manifest["versions"]["clinrisk"]
    inputs = f"The set '{options['features']}'; the run's model folder lists each input."
    inputs += " It uses only what was known at the index time." * (config["protocol"] != "paper")
    missing = f"Filled by '{options['imputer']}', fitted on training rows."
    split = f"Split: {options['split']}. " * bool(trained) + summary.separation(context)
    judged = f"See Results. The baseline is {summary.baseline(context)}."
    judged += f" Intervals are from {resamples:,} resamples of the test patients." * bool(resamples)
    recalibrated = predictor.calibration != Calibration()
    fairness = f"Judged by {', '.join(fields)}: see Subgroups." if fields else "No groups to judge."
    rules = "; ".join(step.rule for step in examples.flow)
    items = [
        ("5", "Data", f"{source[:1].upper()}{source[1:]}."),
        ("6", "Eligibility", f"{rules[:1].upper()}{rules[1:]}."),
        ("7", "Preparation", "Each row is typed, checked and accounted for: see Data quality."),
        ("8", "Outcome", f"The model predicts {summary.outcome(context)}."),
        ("9", "Predictors", inputs),
        ("11", "Missing data", missing if predictor.imputer else "Left to the model."),
        ("12", "Partition", split),
        ("12", "Recalibration", "On validation rows." if recalibrated else "None after fitting."),
        ("13", "Imbalance", imbalance),
        ("14", "Fairness", fairness),
        ("15", "Output", output),
        ("18", "Code", f"clinrisk {version}. The run's config.yaml repeats it."),
        ("20", "Participants", "See Cohort and Patients."),
        ("22", "Model", f"{context.model}{_settings(config['model'])}. Seed {config['seed']}."),
        ("23", "Performance", judged),
    ]
    table = Table("What this run can answer", ["Item", "Topic", "This run"], items, FOR_AUTHORS, 3)
    return Section("TRIPOD+AI", [table])


def _settings(model: dict[str, Any]) -> str:
    """Numbers only, since a text could be a path."""
    numbers = [f"{name}={value}" for name, value in model.items() if isinstance(value, int | float)]
    return f" ({', '.join(numbers)})" * bool(numbers)
