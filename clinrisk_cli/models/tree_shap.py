"""Path-dependent TreeSHAP (Lundberg et al. 2020), on whole arrays.

Of the splits on a leaf's path, take those on input j. Let z_j be the share of training rows that
they let through, and o_j be 1 if they let this row through. The leaf's value v then gives input i

    v (o_i - z_i) * the integral over t from 0 to 1 of the product over j != i of f_j(t),

where f_j(t) = z_j (1 - t) + o_j t. That is a polynomial, so Gauss-Legendre quadrature is exact.
Rows that fall the same way at all of a tree's splits are worked out once.
"""

from functools import cache
from itertools import zip_longest
from typing import Any

import lightgbm as lgb
import numpy as np
from scipy import sparse

from clinrisk_cli.models.base import BLOCK_CELLS, Contributions
from clinrisk_cli.models.stacking import spread

CACHED_CELLS = 2**16  # arrays of this size stay in the processor's cache
KEY_BITS = 32  # splits that are compared at once

Node = dict[str, Any]
Path = dict[int, tuple[float, tuple[int, ...]]]  # by column: z, and the turns that a row must take


def tree_shap(booster: lgb.Booster, x: sparse.csr_matrix) -> list[Contributions]:
    roots = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
    outputs = booster.num_model_per_iteration()
    return [_one_output(roots[output::outputs], x) for output in range(outputs)]


def _one_output(roots: list[Node], x: sparse.csr_matrix) -> Contributions:
    trees = [_Tree(root) for root in roots if "leaf_value" not in root]
    base = sum(tree.mean for tree in trees) + sum(root.get("leaf_value", 0.0) for root in roots)
    used = np.unique([column for tree in trees for column in tree.columns]).astype(int)
    shares = np.empty((x.shape[0], len(used)))
    step = BLOCK_CELLS // max(len(used), 512)
    for start in range(0, len(shares), step):
        block = x[start : start + step][:, used].T.toarray(order="C")
        total = np.zeros(block.shape)
        for tree in trees:
            left = tree.goes_left(block[used.searchsorted(tree.split_columns)])
            typical, kind = _distinct(left)
            distinct = tree.shares(left.take(typical, axis=1))
            total[used.searchsorted(tree.columns)] += distinct.take(kind, axis=1)
        shares[start : start + step] = total.T
    return Contributions(np.full(len(shares), base), spread(shares, used, x.shape[1]))


class _Tree:
    """Arrays by leaf and slot, a slot being an input on the leaf's path. Spare slots have z = 1.

    Turn 2k is to the left of split k, turn 2k + 1 to its right, and every row takes turn -1.
    """

    def __init__(self, root: Node) -> None:
        splits: list[Node] = []
        leaves: list[tuple[float, Path]] = []
        waiting: list[tuple[Node, Path]] = [(root, {})]
        for node, path in waiting:
            if "leaf_value" in node:
                leaves.append((node["leaf_value"], path))
                continue
            share, turns = path.get(column := node["split_feature"], (1.0, ()))
            for turn, child in enumerate((node["left_child"], node["right_child"])):
                rows = child.get("leaf_count") or child["internal_count"]
                slot = share * rows / node["internal_count"], (*turns, 2 * len(splits) + turn)
                waiting.append((child, path | {column: slot}))
            splits.append(node)
        self.split_columns = np.array([split["split_feature"] for split in splits])
        self.thresholds = np.array([[split["threshold"]] for split in splits], float)
        self.unknown_left = np.array([[_unknown_goes_left(split)] for split in splits])
        self.columns = np.unique(self.split_columns)

        shape = len(leaves), max(len(path) for _, path in leaves)
        filled = np.arange(shape[1]) < np.array([[len(path)] for _, path in leaves])
        slots = [slot for _, path in leaves for slot in path.values()]
        most = max(len(turns) for _, turns in slots)
        z, self.turns = np.ones(shape), np.full((most, *shape), -1)
        z[filled] = [share for share, _ in slots]
        self.turns[:, filled] = list(zip_longest(*(turns for _, turns in slots), fillvalue=-1))
        owner = self.columns.searchsorted([column for _, path in leaves for column in path])
        self.by_column = np.zeros((len(self.columns), z.size))
        self.by_column[owner, np.flatnonzero(filled)] = 1

        value = np.array([value for value, _ in leaves], float)
        self.mean = value @ z.prod(axis=1)
        t, weight = _quadrature((shape[1] + 1) // 2)
        missed = z[..., None] * (1 - t)  # f where o is 0: leaves x slots x points
        self.log_missed = np.log(missed).sum(axis=1)[..., None]
        self.log_lift = np.log1p(t / missed).transpose(0, 2, 1).copy()
        # Times the product of all f, these give the integral where o is 0, and what o = 1 adds.
        self.if_missed = (value[:, None] * weight / (t - 1))[:, None]
        if_met = value[:, None, None] * weight * (1 - z[..., None]) / (missed + t)
        self.if_met = if_met - self.if_missed

    def goes_left(self, values: np.ndarray) -> np.ndarray:
        """Splits x rows, as is `values`."""
        return (values <= self.thresholds) | (np.isnan(values) & self.unknown_left)

    def shares(self, left: np.ndarray) -> np.ndarray:
        """`columns` x rows."""
        taken = np.ones((2 * len(left) + 1, left.shape[1]), bool)
        taken[:-1:2], taken[1::2] = left, ~left
        step, parts = max(CACHED_CELLS // self.by_column.shape[1], 64), []
        for start in range(0, left.shape[1], step):
            met = taken[:, start : start + step][self.turns].all(axis=0).astype(float)
            product = self.log_lift @ met
            product += self.log_missed
            np.exp(product, out=product)
            met *= self.if_met @ product
            met += self.if_missed @ product
            parts.append(self.by_column @ met.reshape(-1, met.shape[2]))
        return np.hstack(parts)


def _unknown_goes_left(split: Node) -> bool:
    """Where training saw no unknown value, LightGBM reads one as 0."""
    return split["default_left"] if split["missing_type"] == "NaN" else split["threshold"] >= 0


def _distinct(bits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The position of one column of each kind in `bits`, and the kind of every column."""
    kind = np.zeros(bits.shape[1], np.int64)
    for start in range(0, len(bits), KEY_BITS):
        some = bits[start : start + KEY_BITS]
        key = (2.0 ** np.arange(len(some)) @ some.astype(float)).astype(np.int64)
        kind = np.unique(kind << KEY_BITS | key, return_inverse=True)[1]
    typical = np.empty(kind.max() + 1, np.int64)
    typical[kind] = np.arange(len(kind))
    return typical, kind


@cache
def _quadrature(points: int) -> tuple[np.ndarray, np.ndarray]:
    """Gauss-Legendre's points and weights, from 0 to 1."""
    nodes, weights = np.polynomial.legendre.leggauss(points)
    return (nodes + 1) / 2, weights / 2
