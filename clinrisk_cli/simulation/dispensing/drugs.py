"""Families of real ATC codes, and who takes them. The chances are made up."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from clinrisk_cli.simulation.conditions import MONTHS, NEVER
from clinrisk_cli.simulation.draws import chance, choose, long_tail


class Family(NamedTuple):
    codes: str  # the commonest first; a patient keeps to one
    fills: float  # the chance of a fill in a month, for a patient who adheres
    takers: tuple[float, ...]  # the chance for anyone, then with HF, HT, DM, COPD, other


FAMILIES = (
    # The heart and circulation
    Family("C09AA02 C09AA05 C09AA03 C09AA01", 0.9, (0.01, 0.45, 0.42, 0.14, 0, 0.05)),
    Family("C09CA01 C09CA03 C09CA06 C09CA04 C09CA07", 0.9, (0, 0.2, 0.24, 0.06, 0, 0.04)),
    Family("C09BA02 C09DA01 C09DA03 C09DB01", 0.9, (0, 0.03, 0.26, 0, 0, 0)),
    Family("C03AA03 C03BA04 C03BA11 C03EA01", 0.85, (0, 0.08, 0.25, 0, 0, 0)),
    Family("C08CA01 C08CA05 C08CA13 C08DB01", 0.9, (0, 0.1, 0.27, 0, 0.04, 0.08)),
    Family("C02CA04", 0.9, (0, 0.03, 0.07, 0, 0, 0.05)),
    Family("C07AB07 C07AB03 C07AG02 C07AB12", 0.9, (0.01, 0.52, 0.16, 0, 0, 0.2)),
    Family("C03CA01 C03CA04", 0.85, (0, 0.78, 0.04, 0, 0.06, 0.12)),
    Family("C03DA01 C03DA04", 0.85, (0, 0.36, 0.01, 0, 0, 0.02)),
    Family("C01AA05 C01BD01 C01EB17", 0.85, (0, 0.3, 0, 0, 0, 0.06)),
    Family("C01DA02 C01DA14 C01EB15", 0.7, (0, 0.2, 0, 0, 0, 0.17)),
    Family("B01AA07 B01AA03 B01AE07 B01AF01", 0.7, (0, 0.38, 0.02, 0, 0, 0.14)),
    Family("B01AC06 B01AC04", 0.9, (0.02, 0.25, 0.1, 0.25, 0, 0.38)),
    Family("C10AA01 C10AA05 C10AA03 C10AA07", 0.85, (0.08, 0.2, 0.22, 0.42, 0, 0.3)),
    Family("C10AB05 C10AB04 C10AX09", 0.8, (0.01, 0, 0.02, 0.14, 0, 0.04)),
    Family("A12BA01", 0.5, (0, 0.14, 0.01, 0, 0.02, 0)),
    # Diabetes
    Family("A10BA02", 0.9, (0.005, 0, 0, 0.66, 0, 0)),
    Family("A10BB09 A10BB12 A10BB01 A10BX02", 0.9, (0, 0, 0, 0.32, 0, 0)),
    Family("A10BD07 A10BH01 A10BD08 A10BH02 A10BG03", 0.9, (0, 0, 0, 0.28, 0, 0)),
    Family("A10AE04 A10AE05 A10AC01 A10AD05", 0.6, (0, 0, 0, 0.27, 0, 0)),
    Family("A10AB05 A10AB01 A10AB04 A10AB06", 0.4, (0, 0.01, 0, 0.16, 0.01, 0.01)),
    # The lungs
    Family("R03BB04 R03BB01 R03BB05", 0.75, (0, 0.05, 0, 0, 0.74, 0)),
    Family("R03AK06 R03AK07 R03AK08", 0.75, (0.02, 0.02, 0, 0, 0.6, 0)),
    Family("R03AC02 R03AC18 R03AC03 R03AC13", 0.35, (0.05, 0.06, 0, 0, 0.6, 0)),
    Family("R03BA02 R03DA04 R03DC03 R03DX07", 0.6, (0.01, 0, 0, 0, 0.35, 0)),
    Family("R05CB01 R05CB06 R05CB03", 0.12, (0.15, 0.15, 0, 0, 0.65, 0)),
    Family("H02AB07 H02AB13 H02AB04", 0.12, (0.07, 0.08, 0, 0, 0.6, 0.1)),
    Family("J01MA12 J01MA02 J01MA14", 0.06, (0.2, 0.3, 0, 0.1, 0.7, 0.1)),
    # Other long-term conditions
    Family("N06DA02 N06DA03 N06DX01 N04BA02", 0.9, (0, 0, 0, 0, 0, 0.2)),
    Family("N05AH04 N05AX08 N05AD01", 0.7, (0.01, 0.04, 0, 0, 0, 0.14)),
    Family("B03XA02 A11CC04 H05BX02 V03AE02", 0.6, (0, 0.03, 0, 0, 0, 0.14)),
    Family("L04AX03 P01BA02 L04AA13", 0.8, (0.003, 0, 0, 0, 0, 0.07)),
    Family("B03AA07 B03BB01 B03BA01", 0.5, (0.04, 0.25, 0, 0.05, 0.05, 0.2)),
    Family("M04AA01 M04AC01", 0.7, (0.01, 0.15, 0.05, 0.02, 0, 0.12)),
    Family("N03AX16 N03AX12 N03AX14", 0.7, (0.02, 0, 0, 0.08, 0, 0.12)),
    Family("N06AB10 N06AB06 N06AX05 N06AB05 N06AX21", 0.8, (0.09, 0.1, 0.03, 0.02, 0.05, 0.15)),
    Family("N05BA06 N05BA08 N05CD06 N05BA12 N05CF02", 0.6, (0.14, 0.25, 0.08, 0, 0.1, 0.15)),
    Family("G04CA02 G04CB01 G04BD08", 0.85, (0.02, 0.05, 0.03, 0, 0.12, 0.08)),
    Family("H03AA01", 0.6, (0.06, 0.05, 0.02, 0.02, 0, 0.03)),
    Family("M05BA04 M05BA07 A11CC05 A11CC06", 0.6, (0.04, 0.08, 0.04, 0, 0.1, 0.08)),
    Family("S01EE01 S01ED51 S01XA20", 0.6, (0.04, 0.08, 0.03, 0.08, 0, 0.06)),
    # Everyday drugs
    Family("A02BC01 A02BC02 A02BC03 A02BA02", 0.7, (0.18, 0.6, 0.18, 0.16, 0.35, 0.45)),
    Family("N02BE01", 0.25, (0.5, 0.55, 0.2, 0.1, 0.3, 0.35)),
    Family("N02BB02 N02AX02 N02AB03 N02AA01", 0.15, (0.25, 0.35, 0.1, 0.05, 0.1, 0.3)),
    Family("M01AE01 M01AB05 M01AE17 M01AE02 M01AH05", 0.1, (0.7, 0, 0.1, 0, 0, 0)),
    Family("J01CR02 J01CA04 J01FA10 J01DC02 J01XX01", 0.05, (0.7, 0.3, 0, 0.1, 0.6, 0.1)),
    Family("B01AB05 B01AB12", 0.06, (0.05, 0.55, 0, 0.03, 0.3, 0.2)),
    Family("A06AD11 A03FA01 A03FA03 A06AC01", 0.15, (0.08, 0.3, 0, 0.05, 0.1, 0.2)),
    Family("R06AX13 R06AE07 R06AX27 R01AD09 R05DA04", 0.1, (0.3, 0, 0, 0, 0.1, 0)),
    Family("D01AC01 D07AC13 D06AX09 M02AA15 S01AA12", 0.05, (0.4, 0.1, 0, 0.15, 0, 0.1)),
)
CODES = [code for family in FAMILIES for code in family.codes.split()]

_UNTREATED = 0.07  # the share of conditions for which nothing is dispensed
_SWITCHES = 0.25  # the share of courses that end early


def draw_fills(rng: Generator, onset: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, ...]:
    """The patient, month and index into CODES of each fill.

    `onset` is patients x conditions, in months. `seen` is patients x months, False while a
    patient's records go elsewhere.
    """
    size = len(onset)
    treated = np.where(chance(rng, _UNTREATED, onset.shape), NEVER, onset)
    causes = np.column_stack([np.zeros(size, int), treated])[:, None, :]
    takes = chance(
        rng, [family.takers for family in FAMILIES], (size, len(FAMILIES), causes.shape[2])
    )
    start = np.where(takes, causes, NEVER).min(axis=2)
    patient, family = np.nonzero(start < MONTHS)

    widths = np.array([len(family.codes.split()) for family in FAMILIES])
    weights = long_tail(widths.max()) ** 2 * (np.arange(widths.max()) < widths[family, None])
    code = np.cumsum([0, *widths])[family] + choose(rng, weights, len(family))

    start, months = start[patient, family], np.arange(MONTHS)
    end = np.where(
        chance(rng, _SWITCHES, len(start)), start + rng.integers(1, MONTHS, len(start)), NEVER
    )
    due = seen[patient] & (months >= start[:, None]) & (months < end[:, None])
    fills = (
        np.array([family.fills for family in FAMILIES])[family] * rng.beta(5, 1.5, size)[patient]
    )
    course, month = np.nonzero(due & chance(rng, fills[:, None], due.shape))
    return patient[course], month, code[course]
