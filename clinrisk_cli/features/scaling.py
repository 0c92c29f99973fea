"""Scaling for the models that need it, learned from training rows alone."""

from dataclasses import dataclass, fields, replace
from typing import Literal, Self

import numpy as np
from scipy import sparse

from clinrisk_cli.features.inputs import Inputs

Method = Literal["standard", "rank", "minmax"]

RANK_KNOTS = 101


@dataclass(frozen=True)
class Scaler:
    """Takes the log of counts, and maps each other feature through a rising curve.

    Everything is clipped to its training range, so that one wild value cannot make a wild
    prediction. Each curve sends the training mean to 0, which is also where unknown values go.
    A feature has one scale at all steps.
    """

    static_curves: np.ndarray  # features x (raw, scaled) x knots
    value_curves: np.ndarray
    highest_counts: np.ndarray  # counted features

    @classmethod
    def fit(cls, inputs: Inputs, method: Method = "standard") -> Self:
        highest = np.zeros(len(inputs.columns.counts), np.float32)
        np.maximum.at(highest, inputs.counts.indices % max(len(highest), 1), inputs.counts.data)
        return cls(_curves(inputs.static, method), _curves(inputs.values, method), highest)

    def transform(self, inputs: Inputs) -> Inputs:
        """The scaled inputs. Unknown values stay NaN, so that a model can tell them apart."""
        counts = inputs.counts
        highest = np.tile(self.highest_counts, len(inputs.columns.steps))[counts.indices]
        logs = np.log1p(np.clip(counts.data, 0, highest), dtype=np.float32)
        return replace(
            inputs,
            static=_follow(self.static_curves, inputs.static),
            values=_follow(self.value_curves, inputs.values),
            counts=sparse.csr_array((logs, counts.indices, counts.indptr), counts.shape, copy=True),
        )

    def matrix(self, inputs: Inputs) -> sparse.csr_array:
        """The scaled `Inputs.flat` in float64, with unknown values at the mean."""
        flat = self.transform(inputs).flat()
        flat.data = np.nan_to_num(flat.data, copy=False).astype(np.float64)
        flat.eliminate_zeros()
        return flat

    def state(self) -> dict[str, np.ndarray]:
        return {f"scaler.{field.name}": getattr(self, field.name) for field in fields(self)}

    @classmethod
    def restore(cls, state: dict[str, np.ndarray]) -> Self:
        return cls(*(state[f"scaler.{field.name}"] for field in fields(cls)))


def last_known(known: np.ndarray) -> np.ndarray:
    """For examples x steps x features, the step whose value is carried forward to each cell.

    Before a feature's first known value that is step 0, which is then itself unknown.
    """
    steps = np.arange(known.shape[1])[:, None]
    return np.maximum.accumulate(known * steps, axis=1)


def _curves(block: np.ndarray, method: Method) -> np.ndarray:
    curves = np.zeros((block.shape[-1], 2, RANK_KNOTS if method == "rank" else 2))
    for feature, curve in enumerate(curves):
        column = block[..., feature]
        known = np.sort(column[np.isfinite(column)]).astype(np.float64)
        if len(known) == 0 or known[0] == known[-1]:
            continue
        raw = known[np.linspace(0, len(known) - 1, curve.shape[1]).round().astype(int)]
        if method == "rank":
            midrank = (known.searchsorted(raw, "left") + known.searchsorted(raw, "right")) / 2
            scaled = midrank / len(known) * np.sqrt(12)  # unit variance, where there are no ties
        else:
            scaled = (raw - raw[0]) / (known.std() if method == "standard" else np.ptp(known))
        curve[:] = raw, scaled - np.interp(known, raw, scaled).mean()
    return curves


def _follow(curves: np.ndarray, block: np.ndarray) -> np.ndarray:
    if len(curves) != block.shape[-1]:
        raise ValueError(f"Scaling was fitted on {len(curves)} features, not {block.shape[-1]}.")
    scaled = np.empty(block.shape, np.float32)
    for feature, (raw, level) in enumerate(curves):
        scaled[..., feature] = np.interp(block[..., feature], raw, level)
    return scaled
