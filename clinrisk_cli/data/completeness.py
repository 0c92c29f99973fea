"""The first and last month for which claims are complete, told from their volume."""

from collections.abc import Sequence
from itertools import pairwise
from math import sqrt
from statistics import median
from typing import NamedTuple

STRAY_GAP = 120  # months; claims this far from the rest have a mistyped year
LOOK_BACK = 24  # months that say what volume to expect
LOOK_AHEAD = 12
THIN = 0.8  # a last month below this share of the expected volume may be incomplete,
VERY_THIN = 0.5  # and below this it is, however much the months vary
SLIDING = 0.9  # a month below this share is part of the decline that follows it,
SLOW_DECLINE = 6  # if that lasts this many months
LONG_WEEKEND = 3  # days
NOT_STARTED = 0.25  # a first month below this share holds only stragglers
TELLING = 50  # expected claims whose absence is no chance


class Month(NamedTuple):
    number: int  # 12 * year + month - 1
    claims: int
    exposure: float  # member days, or days where there is no coverage
    quiet_days: int  # after the month's last claim


def main_run(claims: dict[int, int]) -> tuple[int, int]:
    """The first and last month of the stretch with the most claims, strays left out."""
    runs: list[list[int]] = []
    for month in sorted(claims):
        if not runs or month - runs[-1][-1] > STRAY_GAP:
            runs.append([])
        runs[-1].append(month)
    run = max(runs, key=lambda months: sum(claims[month] for month in months))
    return run[0], run[-1]


def _rates(months: Sequence[Month]) -> list[float]:
    return [month.claims / month.exposure for month in months if month.claims]


def _before(months: Sequence[Month], index: int) -> list[Month]:
    return [month for month in months[:index] if month.claims][-LOOK_BACK:]


def falls_short(months: Sequence[Month], index: int, share: float) -> bool:
    """Whether a month has under `share` of the claims of those before it, and not by chance."""
    month, rates = months[index], _rates(_before(months, index))
    if not rates:
        return False
    expected = median(rates) * month.exposure
    shortfall = expected - month.claims
    # Claims come in clusters, so the steps from month to month say more than a Poisson count.
    steps = [abs(a - b) for a, b in pairwise(rates)]
    usual_step = median(steps) * month.exposure if steps else 0
    return shortfall > 3 * sqrt(expected) and (
        month.claims < VERY_THIN * expected
        or (month.claims < share * expected and shortfall > 2 * usual_step)
    )


def is_cut_short(months: Sequence[Month], index: int) -> bool:
    """An extract drawn on the 26th has most of that month's claims, but none in its last days."""
    earlier = _before(months, index)
    return (
        len(earlier) >= 2
        and median(_rates(earlier)) * months[index].exposure >= TELLING
        and months[index].quiet_days > max(month.quiet_days for month in earlier) + LONG_WEEKEND
    )


def last_complete(series: Sequence[Sequence[Month]]) -> int:
    """`series` holds the same months for all claims, then for each kind that must be complete."""
    total = series[0]
    with_claims = [index for index, month in enumerate(total) if month.claims]
    index = next(
        index
        for index in reversed(with_claims)
        if index == with_claims[0]
        or not any(falls_short(s, index, THIN) or is_cut_short(s, index) for s in series)
    )
    last = total[index].number
    # A slow decline has no sharp start, so a quarter that it has reached is left out whole.
    if with_claims[-1] - index >= SLOW_DECLINE and falls_short(total, index, SLIDING):
        return max(last - (last + 1) % 3, total[with_claims[0]].number)
    return last


def first_complete(months: Sequence[Month]) -> int:
    """The first month, unless it and those after it lack claims that there should have been."""
    ahead: list[Month] = []
    for index, month in enumerate(months):
        if not month.claims:
            continue
        ahead = [other for other in months[index:] if other.claims][: LOOK_AHEAD + 1]
        expected = median(_rates(ahead)) * month.exposure
        if month.claims >= NOT_STARTED * expected or expected - month.claims <= 3 * sqrt(expected):
            break
    missing = median(_rates(ahead)) * sum(other.exposure for other in months[:index])
    return month.number if missing >= TELLING or index >= 12 else months[0].number
