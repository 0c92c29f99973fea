"""Examples of the cost study: every member, at the start of every calendar period."""

from dataclasses import replace

import numpy as np

from clinrisk_cli.cohort import members as member
from clinrisk_cli.cohort.design import Design
from clinrisk_cli.cohort.examples import (
    Examples,
    Moments,
    Remaining,
    Spend,
    ages,
    require_examples,
)
from clinrisk_cli.cohort.scales import TOP, Scale, on_scale
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.errors import UserError

Rules = dict[str, np.ndarray]  # each says which of patients x index times pass


def cost_examples(tables: Tables, design: Design, *, scale: Scale, top: bool = False) -> Examples:
    """Label each member and period with its cost on `scale`, or with being in the `top` tenth."""
    cohort, length = design.cohort, design.period.months
    members = member.enrolment(tables)
    if design.as_of is not None:
        return _to_score(tables, members, design, np.array([design.as_of]))
    starts = members.period_starts(design.period)
    starts = starts[starts - design.gap - length >= members.first]
    if not len(starts):
        raise UserError(
            f"The data run from {tables.data_start} to {tables.data_end}: too short to forecast "
            f"{length} months from the {length} before. Choose a shorter period or gap."
        )
    index = starts - design.gap
    months = members.months(members.everyone, starts, length)
    past, future = (
        _past_rules(tables, members, design, index),
        _future_rules(members, design, index),
    )

    kept = months > 0
    cents = member.paid_cents(tables, members, starts, length, pharmacy=True)
    flow = [_remaining("covered in a forecast period", kept, cents)]
    if not cohort.pharmacy and "pharmacy" in tables.claim_types:
        cents = member.paid_cents(tables, members, starts, length, pharmacy=False)
        flow.append(_remaining("pharmacy left out of cost", kept, cents))
    for rule, passes in (past | future).items():
        kept &= passes
        flow.append(_remaining(rule, kept, cents))
    require_examples(flow)

    patient, period = np.nonzero(kept)
    dollars = cents[kept] / 100
    pmpm = member.pmpm(dollars, months[kept])
    y = on_scale(pmpm, scale, period)
    leaver, leaver_period = np.nonzero(np.all(list(past.values()), axis=0) & ~kept)
    index_time = member.month_start(index)
    return Examples(
        patient=patient,
        index_time=index_time[period],
        label_time=member.month_start(starts + length)[period],
        y=(y > TOP).astype(int) if top else y,
        weight=np.ones(len(y)) if cohort.continuous else months[kept].astype(float),
        flow=flow,
        classes=("0", "1") if top else (),
        periodic=True,
        claim_types=member.claim_types(tables, cohort.pharmacy),
        spend=Spend(np.maximum(dollars, 0), pmpm),
        unlabelled=Moments(leaver, index_time[leaver_period]),
    )


def _to_score(
    tables: Tables, members: member.Enrolment, design: Design, as_of: np.ndarray
) -> Examples:
    index = member.month_number(as_of)
    if member.month_start(index) != as_of:
        raise UserError("Cost is forecast from the start of a month. Give as_of=YYYY-MM-01.")
    rules = {"enrolled": members.months(members.everyone, index - 1, 1) > 0}
    past = _past_rules(tables, members, design, index)
    kept, flow = np.ones((len(members.everyone), 1), dtype=bool), []
    for rule, passes in (past | rules).items():
        kept &= passes
        flow.append(Remaining(rule, int(kept.sum()), int(kept.sum())))
    require_examples(flow)
    patient = np.flatnonzero(kept)
    leavers = np.flatnonzero(np.all(list(past.values()), axis=0) & ~kept)
    found = Examples.at(patient, member.month_start(index).repeat(len(patient)), flow)
    return replace(
        found,
        claim_types=member.claim_types(tables, design.cohort.pharmacy),
        unlabelled=Moments(leavers, member.month_start(index).repeat(len(leavers))),
    )


def _past_rules(
    tables: Tables, members: member.Enrolment, design: Design, index: np.ndarray
) -> Rules:
    """Who could be scored. These rules read nothing from the index time on."""
    cohort, length, everyone = design.cohort, design.period.months, members.everyone

    def of_age(month: np.ndarray) -> np.ndarray:
        return cohort.admits(ages(tables, everyone, member.month_start(month)))

    rules = {}
    if cohort.limits_age:
        oldest = index - design.history * length if cohort.continuous else index
        rules[cohort.ages] = of_age(oldest) & of_age(index + design.gap)
    if cohort.continuous:
        rules[f"covered for more than 2/3 of each past period (history={design.history})"] = np.all(
            [
                member.mostly_covered(
                    members.months(everyone, index - ago * length, length), length
                )
                for ago in range(1, design.history + 1)
            ],
            axis=0,
        )
    else:
        rules["covered in the month before the index time"] = (
            members.months(everyone, index - 1, 1) > 0
        )
    [died] = (
        tables.db.sql(
            f"""SELECT {member.month_sql("coalesce(death_date, DATE '9999-12-31')")}
                FROM patients ORDER BY patient"""
        )
        .fetchnumpy()
        .values()
    )
    return rules | {"alive at the index time": died[:, None] >= index}


def _future_rules(members: member.Enrolment, design: Design, index: np.ndarray) -> Rules:
    """Whose label can be trusted."""
    length, everyone = design.period.months, members.everyone
    if design.cohort.continuous:
        months = members.months(everyone, index + design.gap, length)
        rule = "covered for more than 2/3 of the forecast period"
        return {rule: member.mostly_covered(months, length)}
    return {"covered in the month of the index time": members.months(everyone, index, 1) > 0}


def _remaining(rule: str, kept: np.ndarray, cents: np.ndarray) -> Remaining:
    dollars = member.dollars(cents.sum(where=kept))
    return Remaining(rule, int(kept.any(axis=1).sum()), int(kept.sum()), dollars)
