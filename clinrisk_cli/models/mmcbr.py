"""Temporal multiple-measurement case-based reasoning, a benchmark of the RNN-LR paper."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import sparse

from clinrisk_cli.features.inputs import Inputs
from clinrisk_cli.features.scaling import Method, Scaler
from clinrisk_cli.models.base import BLOCK_CELLS, Contributions, Model, Rows, State, mean_one
from clinrisk_cli.models.linear import targets
from clinrisk_cli.progress import track
from clinrisk_cli.settings import Count, NonNegative, Share

STOPS = 16  # on the line from the reference patient to the one who is explained


@dataclass(kw_only=True, eq=False)
class Mmcbr(Model):
    """Our reading: the training cases nearest by a recency-weighted Euclidean distance vote.

    The training mean has one vote too, so that no class gets a probability of 0.
    """

    neighbours: Count
    recency: Share
    static_weight: NonNegative
    cases: Count
    scaling: Method

    def fit(self, train: Rows, validation: Rows) -> Self:
        self.check(train)
        scaler = Scaler.fit(train.inputs, self.scaling)
        rng = np.random.default_rng(self.seed)
        kept = rng.permutation(np.flatnonzero(train.weight))[: self.cases]
        cases = scaler.matrix(train.inputs[kept])
        # A ballot: a weight for each class, or for a number the weighted label; then the weight.
        labels = targets(train.y, self.classes)
        ballots = np.c_[labels, np.ones(len(labels))] * mean_one(train.weight)[:, None]
        learned = {"ballots": ballots[kept], "prior": ballots.mean(axis=0)}
        learned |= {"data": cases.data, "indices": cases.indices, "indptr": cases.indptr}
        return self.restore(learned | {"emphasis": self._emphasis(train.inputs)} | scaler.state())

    def state(self) -> State:
        return self.state_

    def restore(self, state: State) -> Self:
        self.state_, self.scaler_ = state, Scaler.restore(state)
        self.ballots_, self.prior_ = state["ballots"], state["prior"]
        self.emphasis_ = state["emphasis"]
        shape = len(self.ballots_), len(self.emphasis_)
        cases = sparse.csr_array((state["data"], state["indices"], state["indptr"]), shape)
        # The small ramp breaks ties between equal cases, the same way in any batch.
        self.lengths_ = cases.power(2) @ self.emphasis_ + 1e-9 * np.arange(shape[0])
        self.cases_ = cases.toarray() if cases.nnz > 0.1 * np.prod(shape) else cases
        return self

    def decision_function(self, inputs: Inputs) -> np.ndarray:
        tallies = [
            self.ballots_[self._nearest(pull)].sum(axis=0)
            for _, pulls in self._blocks(inputs)
            for pull in pulls
        ]
        return self._outputs(np.reshape(tallies, (len(inputs), self.outputs + 1)))

    def explain(self, inputs: Inputs) -> list[Contributions]:
        """Integrated gradients of a step function, from a patient with mean values and no codes.

        On the line to the patient, cases overtake one another and the vote jumps. Each jump is
        shared among the columns by how much each drew the entering case ahead of the leaving one.
        """
        parts = [[sparse.csr_array((0, len(self.emphasis_)))] for _ in range(self.outputs)]
        for x, pulls in self._blocks(inputs):
            credits = np.array([self._credits(pull) for pull in pulls])
            for output, blocks in enumerate(parts):
                blocks.append(sparse.csr_array(x * (credits[..., output] @ self.cases_)))
        reference = self.ballots_[self._nearest(np.zeros(len(self.ballots_)))].sum(axis=0)
        return [
            Contributions(np.full(len(inputs), base), sparse.vstack(blocks, format="csr"))
            for base, blocks in zip(self._outputs(reference[None])[0], parts, strict=True)
        ]

    def _emphasis(self, inputs: Inputs) -> np.ndarray:
        """Each flat column's weight in the squared distance."""
        columns = inputs.columns
        by_step = float(self.recency) ** np.arange(len(columns.steps))[::-1]
        steps = [np.repeat(by_step, len(block)) for block in (columns.values, columns.counts)]
        return np.concatenate([np.full(len(columns.static), self.static_weight), *steps])

    def _blocks(self, inputs: Inputs) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Blocks of rows, weighted by emphasis, and their products with every case."""
        step = max(BLOCK_CELLS // (max(self.cases_.shape) * self.outputs), 1)
        for start in track(range(0, len(inputs), step), "Finding similar cases"):
            x = self.scaler_.matrix(inputs[start : start + step]).toarray() * self.emphasis_
            yield x, np.ascontiguousarray(x @ self.cases_.T)

    def _nearest(self, pull: np.ndarray) -> np.ndarray:
        count = min(self.neighbours, len(pull))
        return np.sort(np.argpartition(self.lengths_ - 2 * pull, count - 1)[:count])

    def _outputs(self, tallies: np.ndarray) -> np.ndarray:
        tallies = tallies + self.prior_
        mean = tallies[:, :-1] / tallies[:, -1:]
        if self.classes == 2:
            return np.log(mean / (1 - mean))
        return np.log(np.maximum(mean, 1e-12)) if self.classes else mean

    def _credits(self, pull: np.ndarray) -> np.ndarray:
        """Cases x outputs, such that a column contributes its x times (credits @ cases)."""
        voters = [self._nearest(along * pull) for along in np.linspace(0, 1, STOPS + 1)]
        swaps = [
            (np.setdiff1d(after, before, True), np.setdiff1d(before, after, True))
            for before, after in pairwise(voters)
        ]
        entering, leaving = np.hstack(swaps)
        first = self.ballots_[voters[0]].sum(axis=0)
        tallies = np.vstack([first, self.ballots_[entering] - self.ballots_[leaving]]).cumsum(
            axis=0
        )
        jumps = np.diff(self._outputs(tallies), axis=0) / (pull[entering] - pull[leaving])[:, None]
        credits = np.zeros((len(pull), self.outputs))
        np.add.at(credits, entering, jumps)
        np.subtract.at(credits, leaving, jumps)
        return credits
