"""A paper's claims, each as differences that would all be above zero if it were true."""

from typing import NamedTuple

import pandas as pd

from clinrisk_cli.reproduction.exhibits import flag

HOLDS, FAILS, UNKNOWN = "holds", "does not hold", "cannot tell"
RULE = (
    "Each claim is a list of differences that it says are above zero. It holds if all their 95% "
    "intervals lie above zero, and does not hold if any lies below. Otherwise we cannot tell."
)


class Verdict(NamedTuple):
    claim: str
    verdict: str
    test: str  # what the differences are, and where their intervals come from
    evidence: str
    safe: bool = True  # whether the evidence may be passed on


def judge(claim: str, test: str, rows: pd.DataFrame, complete: bool) -> Verdict:
    """Where some of its jobs failed, a claim can be refuted by the others but not upheld."""
    if rows.empty:
        return Verdict(claim, UNKNOWN, test, "These data give nothing to compare.")
    numbers = rows[["value", "ci_low", "ci_high"]].astype(float)
    holds = complete and (numbers["ci_low"] > 0).all()
    verdict = FAILS if (numbers["ci_high"] < 0).any() else HOLDS if holds else UNKNOWN
    evidence = [
        f"{name}: {value:+.3f} ({'no interval' if pd.isna(low) else f'{low:.3f} to {high:.3f}'})"
        for name, (value, low, high) in zip(rows["comparison"], numbers.to_numpy(), strict=True)
    ]
    evidence += ["some of its jobs failed"] * (not complete)
    return Verdict(claim, verdict, test, "; ".join(evidence), bool(flag(rows, "safe").all()))
