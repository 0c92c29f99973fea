"""The care that members get, and its price: all that decides how cost persists."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri

from clinrisk_cli.simulation.claims.catalogue import HOME, INPATIENT, SETTINGS
from clinrisk_cli.simulation.claims.members import Members
from clinrisk_cli.simulation.conditions import CONDITIONS, DANGER, MONTHS, draw_reasons
from clinrisk_cli.simulation.draws import chance, choose, drift, expand

# Fitted to the persistence of cost in Tables 1-3 of Yang et al. (2018).
COMPLAINTS = 0.07  # claims a month, at a typical need
HABIT = 1.45  # the sd of the part of log need that a member keeps for good
SPELL, SPELL_MEMORY = 1.62, 0.87  # the sd and monthly correlation of the part that passes
MOST_CLAIMS = 4.1  # a month, which the expected number approaches
HOME_CARE = 0.32  # the share of disabled members who have it
HOME_CARE_MEMORY = 0.991
PRICE_HABIT = 0.5  # the sd of a member's own log price level
ACCIDENTS = 0.007  # a month, whatever the need

_SETTING_SHARES = np.array([0.76, 0.16, 0.06, 0.008])
_LAST_MONTHS = np.array([2.5, 1.5, 0.8, 0.4, 0.0])  # more claims, counting back from a death
_OUTSIDE_COVERAGE = 0.004  # the share of an uncovered member's care that is billed by mistake


@dataclass(frozen=True)
class Care:
    """One row a claim, in the order of the members."""

    member: np.ndarray
    month: np.ndarray
    reason: np.ndarray  # a condition, or COMPLAINT
    setting: np.ndarray
    cents: np.ndarray


def draw_care(rng: Generator, members: Members) -> Care:
    size = len(members.age)
    dying = _LAST_MONTHS[np.clip(members.death_month[:, None] - np.arange(MONTHS), 0, 4)]
    billed = np.where(members.covered, 1.0, _OUTSIDE_COVERAGE * members.alive)
    visits = rng.poisson((_monthly_claims(rng, members) + dying) * billed)
    at_home = _draw_home_care(rng, members)

    cell, place = expand((visits + at_home).ravel())
    member, month = np.divmod(cell, MONTHS)
    reason = draw_reasons(rng, members.onset[member], month)
    shares = np.tile(_SETTING_SHARES, (len(cell), 1))
    shares[:, 2:] *= DANGER[reason, None]
    shares[:, INPATIENT] *= 1 + 6 * dying[member, month]
    setting = np.where(place < at_home[member, month], HOME, choose(rng, shares, len(cell)))

    price, spread = np.array([(s.price, s.spread) for s in SETTINGS])[setting].T
    level = PRICE_HABIT * rng.standard_normal(size)[member] * np.where(setting == HOME, 2, 1)
    cents = 100 * price * np.exp(level + spread * rng.standard_normal(len(cell)))
    return Care(member, month, reason, setting, np.maximum(cents, 1_000))


def _monthly_claims(rng: Generator, members: Members) -> np.ndarray:
    """Members x months: what their conditions call for, times a need that comes and goes."""
    shape = members.covered.shape
    usual = np.full(shape, COMPLAINTS)
    for onset, condition in zip(members.onset.T, CONDITIONS, strict=True):
        usual += condition.claims * (onset[:, None] <= np.arange(MONTHS))
    need = HABIT * rng.standard_normal((shape[0], 1)) + SPELL * drift(rng, shape, SPELL_MEMORY)
    wanted = usual * np.exp(need)
    return ACCIDENTS + wanted / (1 + wanted / MOST_CLAIMS)


def _draw_home_care(rng: Generator, members: Members) -> np.ndarray:
    """Members x months with a home care bill: steady for long stretches, for the disabled."""
    need = drift(rng, members.covered.shape, HOME_CARE_MEMORY)
    eligible = members.disabled[:, None] & members.covered
    return eligible & (need < ndtri(HOME_CARE)) & chance(rng, 0.95, need.shape)
