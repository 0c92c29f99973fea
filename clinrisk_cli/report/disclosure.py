"""Which of a run's results its report may show. Whatever is not cleared here is withheld."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from clinrisk_cli.cohort.examples import Examples
from clinrisk_cli.cohort.holding import TEST
from clinrisk_cli.evaluation import curves
from clinrisk_cli.evaluation.metrics import ALL, DIFFERENCE, class_group
from clinrisk_cli.evaluation.ranking import TOPS, in_top
from clinrisk_cli.evaluation.scoring import BASELINE, Fitted, Scored, against, pooled
from clinrisk_cli.evaluation.subgroups import AGE_SEX, Grouping, deciles
from clinrisk_cli.features.assembly import Prepared
from clinrisk_cli.report.privacy import Privacy

# Metrics that are no ratio of two counts, and those that are.
OF_NUMBERS = (
    *("r2", "mae", "rmse", "cpm", "r2_capped", "mae_capped", "rank_rmse", "interval_width"),
    *("mean_actual", "mean_predicted", "predictive_ratio"),
)
OF_RISKS = "auroc", "auprc", "brier", "calibration_slope", "calibration_intercept"
OF_SHARES = "prevalence", "mean_risk"
OF_DECISIONS = "precision", "recall", "specificity", "f1"


@dataclass
class Cleared:
    metrics: set[tuple[str, str, str]] = field(default_factory=set)  # model, group, metric
    cuts: dict[int, np.ndarray] = field(default_factory=dict)  # where each class's risk may be cut

    def add(self, model: str, groups: Iterable[str], metrics: Iterable[str]) -> None:
        self.metrics |= {(model, group, metric) for metric in metrics for group in groups}


def clear(
    fitted: Fitted, examples: Examples, groupings: list[Grouping], balanced: float, privacy: Privacy
) -> Cleared:
    """The baseline is cleared for all rows only, and the model for classes and subgroups too."""
    cleared, model = Cleared(), fitted.own()[-1].model
    for name in dict.fromkeys(part.model for part in fitted.parts()):
        parts = [part for part in fitted.parts() if (part.model, part.role) == (name, TEST)]
        own = groupings if name == model else None
        if privacy.few(examples.patient[pooled(parts)[0]]):
            continue
        if examples.classes:
            _classes(cleared, parts, examples, own, balanced, privacy)
        else:
            _numbers(cleared, parts, fitted, examples, own, privacy)
        if examples.spend:
            _top_lists(cleared, parts, examples, privacy)
    cleared.metrics |= {
        (DIFFERENCE, group, metric)
        for name, group, metric in cleared.metrics
        if name == BASELINE and (model, group, metric) in cleared.metrics
    }
    return cleared


def _numbers(
    cleared: Cleared,
    parts: list[Scored],
    fitted: Fitted,
    examples: Examples,
    groupings: list[Grouping] | None,
    privacy: Privacy,
) -> None:
    name, (rows, _) = parts[0].model, pooled(parts)
    patient, alike = examples.patient[rows], np.zeros(len(rows), dtype=bool)
    cleared.add(name, [ALL], OF_NUMBERS)
    if groupings is None:
        return
    covered = np.concatenate([_covered(part, fitted, examples) for part in parts])
    decile = np.concatenate([deciles(part.predictions.y).position for part in parts])
    by_decile = deciles(parts[0].predictions.y)._replace(position=decile).members()
    for groups in ({ALL: ~alike}, by_decile, *(each.members(rows) for each in groupings)):
        shown = privacy.groups(patient, alike, groups)
        cleared.add(name, shown, OF_NUMBERS)
        # Cells of age and sex add up to groups that are shown, and would give their counts away.
        among = {group: groups[group] for group in shown if not group.startswith(f"{AGE_SEX}=")}
        cleared.add(name, privacy.groups(patient, covered, among), ["interval_coverage"])


def _covered(part: Scored, fitted: Fitted, examples: Examples) -> np.ndarray:
    (low, high), y = fitted.ranges(part, examples), examples.y[part.rows]
    return (low <= y) & (y <= high)


def _top_lists(cleared: Cleared, parts: list[Scored], examples: Examples, privacy: Privacy) -> None:
    assert examples.spend
    patient = examples.patient[pooled(parts)[0]]

    def top(values: list[np.ndarray], percent: int) -> np.ndarray:
        periods = (examples.index_time[part.rows] for part in parts)
        shares = map(in_top, values, periods, [percent] * len(parts))
        return np.concatenate(list(shares)) > 1e-9

    scores = [part.predictions.score for part in parts]
    costs = [examples.spend.pmpm[part.rows] for part in parts]
    # Each list lies within the longer ones, so what lies between two of them counts as well.
    longer = {
        "dollars": [np.ones(len(patient), bool)],
        "members": [np.ones(len(patient), bool)] * 4,
    }
    for percent in sorted(TOPS, reverse=True):
        listed, costly = top(scores, percent), top(costs, percent)
        cells = [listed & costly, listed & ~costly, costly & ~listed, listed]
        for kind, sets in (("dollars", [listed]), ("members", cells)):
            between = [wider ^ own for wider, own in zip(longer[kind], sets, strict=True)]
            # For classes, the members caught would be one more cut beside the thresholds.
            if not any(privacy.few(patient[at]) for at in (*sets, *between)) and not (
                kind == "members" and examples.classes
            ):
                cleared.add(parts[0].model, [ALL], [f"top{percent}_{kind}"])
                longer[kind] = sets


def _classes(
    cleared: Cleared,
    parts: list[Scored],
    examples: Examples,
    groupings: list[Grouping] | None,
    balanced: float,
    privacy: Privacy,
) -> None:
    name, (rows, predictions) = parts[0].model, pooled(parts)
    patient, y, two = examples.patient[rows], examples.y[rows], len(examples.classes) == 2
    members = {class_group(label): y == k for k, label in enumerate(examples.classes)}
    present = {group: member for group, member in members.items() if member.any()}
    # The commonest class is the one of least interest, so it covers for a rare one.
    shown = privacy.groups(patient, np.zeros_like(y), present, give_up=max)
    if not shown:
        return
    cleared.add(name, [ALL], (*OF_RISKS, *OF_SHARES, "rank_rmse"))
    if name == BASELINE and len(shown) < len(present):
        cleared.metrics.remove((name, ALL, "brier"))  # a constant's tells the class shares
    decided = []
    for k, group in enumerate(members):
        case, flagged, risk, _ = against(rows, predictions, examples, k)
        cell = 2 * case + flagged
        # Among several classes, an empty cell would let the margins give away single cells.
        plain = two or not privacy.on or not np.ptp(predictions.y) or len(np.unique(cell)) == 4
        decided.append(
            (group in shown or not case.any()) and plain and not privacy.any_few(patient, cell)
        )
        if groupings is None or group not in shown or (two and k == 0):
            continue
        cleared.add(name, [group], OF_RISKS + OF_SHARES + OF_DECISIONS * decided[-1])
        own = [risk[flagged].min(initial=np.inf)] * (two and decided[-1])
        own += [balanced] * bool(np.isfinite(balanced))
        wanted = [*own, *curves.THRESHOLDS[::-1], *curves.deciles(risk)]
        cuts = privacy.cuts(patient, case, risk, wanted)
        cleared.cuts[k] = cuts[np.isfinite(cuts)]
    if all(decided):
        wrong = privacy.any_few(patient, y == predictions.y)
        cleared.add(name, [ALL], OF_DECISIONS + ("accuracy", "weighted_f1") * (not wrong))
    if two and (balanced in cleared.cuts.get(1, ()) or not privacy.on):
        cleared.add(name, [ALL], ["min_sensitivity_precision", "balanced_threshold"])
    unusual = y != np.bincount(y).argmax()
    for grouping in groupings or ():
        groups = grouping.members(rows)
        among = {group: groups[group] for group in privacy.groups(patient, unusual, groups)}
        cleared.add(name, among, OF_RISKS + OF_SHARES)
        if two and all(decided):
            cleared.add(name, privacy.groups(patient, 2 * y + predictions.y, among), OF_DECISIONS)


def class_names(examples: Examples, privacy: Privacy) -> list[str]:
    """A label that few patients have may be a slip of the pen that names one of them."""
    rare = [privacy.few(examples.patient[examples.y == k]) for k in range(len(examples.classes))]
    hidden = [is_rare and len(rare) > 2 for is_rare in rare]
    return ["a rare class" if hide else c for c, hide in zip(examples.classes, hidden, strict=True)]


def common_inputs(data: Prepared, labels: list[str], privacy: Privacy) -> list[str]:
    """Those of `labels` whose input over 10 patients have: a rare code can point to a person."""
    if not privacy.on:
        return labels
    inputs, patient = data.inputs, data.examples.patient
    place = {feature.label: at for at, feature in enumerate(inputs.columns.flat())}
    static, width = inputs.static.shape[1], inputs.values.shape[2]
    dense = static + inputs.values.shape[1] * width
    counted = [label for label in labels if place.get(label, -1) >= dense]
    counts = sparse.csc_array(inputs.counts[:, [place[label] - dense for label in counted]])

    def holders(label: str) -> np.ndarray:
        if (at := place[label]) >= dense:
            return patient[counts[:, [counted.index(label)]].nonzero()[0]]
        column = (
            inputs.static[:, at] if at < static else inputs.values[:, *divmod(at - static, width)]
        )
        return patient[np.abs(column) > 0]

    known = [(label, holders(label)) for label in labels if label in place]
    return [label for label, rows in known if len(rows) and not privacy.few(rows)]
