"""Balancing the classes of training rows with imbalanced-learn's samplers."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from imblearn.base import BaseSampler
from imblearn.combine import SMOTEENN
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.under_sampling import EditedNearestNeighbours, RandomUnderSampler
from imblearn.utils import check_sampling_strategy
from scipy import sparse
from sklearn.base import clone
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.multiclass import type_of_target

from clinrisk_cli.errors import UserError
from clinrisk_cli.features.inputs import Inputs

SMOTEENN_LIMIT = 100_000  # rows after SMOTE; the cleaning compares every pair of them
_DENSE_CELLS = 50_000_000  # neighbours are found many times faster in a dense matrix
_FARTHEST = 5  # in standard deviations, so that one wild value does not decide a distance


class _Parents(NamedTuple):
    """Each row lies `step` (at most half) of the way from the row `near` to the row `far`."""

    near: np.ndarray
    far: np.ndarray
    step: np.ndarray


def resample(
    sampler: BaseSampler,
    inputs: Inputs,
    y: np.ndarray,
    weight: np.ndarray,
    patient: np.ndarray,
    seed: int,
) -> tuple[Inputs, np.ndarray, np.ndarray, np.ndarray]:
    """The sampled inputs, classes, weights and patients. For training rows only.

    A synthetic row has the weight and the patient of the nearer of its two parents.
    """
    if type_of_target(y) not in ("binary", "multiclass") or len(np.unique(y)) < 2:
        raise UserError("A sampler needs a target with two or more classes. Use sampler=none.")

    if isinstance(sampler, RandomUnderSampler | RandomOverSampler):
        _plan(sampler, y)
        picker = clone(sampler).set_params(random_state=seed)
        source = picker.fit_resample(np.arange(len(y))[:, None], y)[0].ravel()
        sampled = inputs[source]
    elif type(sampler) is SMOTE:
        sampled, source = _smote(sampler, inputs, y, seed)
    elif type(sampler) is SMOTEENN:
        sampled, source = _smoteenn(sampler, inputs, y, seed)
    else:
        raise UserError(
            f"The sampler {type(sampler).__name__} is not supported. "
            "Choose from: none, undersample, oversample, smote, smoteenn."
        )
    return sampled, y[source], weight[source], patient[source]


def _plan(sampler: BaseSampler, y: np.ndarray) -> dict[Any, int]:
    """The rows to add to each class, or for undersampling to keep."""
    kind = "under-sampling" if isinstance(sampler, RandomUnderSampler) else "over-sampling"
    try:
        return check_sampling_strategy(sampler.sampling_strategy, y, kind)
    except ValueError as error:
        raise UserError(f"sampler.sampling_strategy does not fit these classes: {error}") from error


def _smoteenn(
    sampler: SMOTEENN, inputs: Inputs, y: np.ndarray, seed: int
) -> tuple[Inputs, np.ndarray]:
    """Its two halves in turn, so that the cleaning judges the rows that the model will get."""
    smote = sampler.smote or SMOTE(sampling_strategy=sampler.sampling_strategy)
    if (size := len(y) + sum(_plan(smote, y).values())) > SMOTEENN_LIMIT:
        raise UserError(
            f"SMOTEENN would compare all pairs of {size:,} rows, and its limit is "
            f"{SMOTEENN_LIMIT:,}. Use sampler=undersample or sampler=smote."
        )
    sampled, source = _smote(smote, inputs, y, seed)
    cleaner = clone(sampler.enn or EditedNearestNeighbours(sampling_strategy="all"))
    cleaner.fit_resample(_points(sampled, scale_by=inputs), y[source])
    kept = np.sort(cleaner.sample_indices_)
    if len(np.unique(y[source[kept]])) < len(np.unique(y)):
        raise UserError(
            "SMOTEENN's cleaning removed every row of a class, since the classes overlap too much. "
            "Use sampler=smote or sampler=oversample."
        )
    return sampled[kept], source[kept]


class _RowNeighbours(NearestNeighbors):
    """Takes rows of an identity matrix, and finds the neighbours of those rows of `points`."""

    def __init__(self, points: np.ndarray | sparse.csr_array, n_neighbors: int) -> None:
        super().__init__(n_neighbors=n_neighbors)
        self.points = points

    def fit(self, rows: sparse.csr_array) -> Self:
        return super().fit(self.points[rows.indices])

    def kneighbors(self, rows: sparse.csr_array, return_distance: bool) -> np.ndarray:
        return super().kneighbors(self.points[rows.indices], return_distance=return_distance)


def _smote(sampler: SMOTE, inputs: Inputs, y: np.ndarray, seed: int) -> tuple[Inputs, np.ndarray]:
    """The real rows, then the synthetic ones; and the real row that each is nearest to."""
    neighbours = sampler.k_neighbors
    cases = min(((y == c).sum() for c, new in _plan(sampler, y).items() if new), default=np.inf)
    if cases <= neighbours:
        raise UserError(
            f"SMOTE needs {neighbours + 1} training cases of each class, and one has {cases}. "
            "Use sampler=oversample or more patients, or lower the sampler's k_neighbors."
        )
    # SMOTE on an identity matrix tells which rows it mixes, and by how much. The inputs are then
    # mixed here, where unknown cells, masks and sparse counts can be respected.
    search = _RowNeighbours(_points(inputs, scale_by=inputs), neighbours + 1)
    smote = clone(sampler).set_params(k_neighbors=search, random_state=seed)
    mix, _ = smote.fit_resample(sparse.eye_array(len(y), format="csr"), y)
    first, last = mix.indptr[:-1], mix.indptr[1:] - 1
    near, far = np.where(mix.data[first] >= mix.data[last], [first, last], [last, first])
    parents = _Parents(mix.indices[near], mix.indices[far], 1 - mix.data[near])
    return _blend(inputs, parents), parents.near


def _points(inputs: Inputs, *, scale_by: Inputs) -> np.ndarray | sparse.csr_array:
    """Rows for distances: standard scores (0 where unknown), 0/1 fields as they are, log counts."""
    real = np.ma.masked_invalid(scale_by.dense().astype(np.float64))
    spread = real.std(axis=0).filled(0)
    spread[(spread == 0) | np.isin(real.filled(0), (0, 1)).all(axis=0)] = 1
    scores = np.nan_to_num((inputs.dense() - real.mean(axis=0).filled(0)) / spread)
    scores = scores.clip(-_FARTHEST, _FARTHEST).astype(np.float32)
    counts = inputs.counts[:, np.unique(inputs.counts.indices)].maximum(0).log1p()
    if not counts.shape[1] or len(inputs) * counts.shape[1] <= _DENSE_CELLS:
        return np.hstack([scores, counts.toarray()])
    return sparse.hstack([sparse.csr_array(scores), counts], format="csr")


def _blend(inputs: Inputs, parents: _Parents) -> Inputs:
    """Move from the nearer parent towards the other, in the cells that both of them know."""
    near, far, step = inputs[parents.near], inputs[parents.far], parents.step
    shared = near.observed & far.observed

    def between(
        start: np.ndarray, end: np.ndarray, step: np.ndarray, real: np.ndarray
    ) -> np.ndarray:
        mixed = start + step * np.nan_to_num(end - start)
        # Whole numbers stay whole, so a 0/1 field is the nearer parent's.
        whole = (np.nan_to_num(real) % 1 == 0).all(axis=tuple(range(real.ndim - 1)))
        return np.where(whole, np.rint(mixed), mixed).astype(np.float32)

    change = (far.counts - near.counts).tocoo().astype(np.float64)
    position = change.col // max(len(inputs.columns.counts), 1)
    change.data *= step[change.row] * shared[change.row, position]
    if (inputs.counts.data % 1 == 0).all():
        change.data = np.rint(change.data)
    return replace(
        near,
        static=between(near.static, far.static, step[:, None], inputs.static),
        values=between(
            near.values, far.values, (step[:, None] * shared)[:, :, None], inputs.values
        ),
        counts=(near.counts + change.tocsr()).astype(np.float32),
    )
