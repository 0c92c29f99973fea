"""The cost paper's way to share a LightGBM model's outputs among its inputs."""

from collections.abc import Iterator
from typing import NamedTuple

import lightgbm as lgb
import numpy as np
from scipy import sparse

from clinrisk_cli.models.base import Contributions
from clinrisk_cli.models.tree_shap import Node


class Leaf(NamedTuple):
    node: Node
    path: tuple[Node, ...]  # the splits above it, from the root down


def gain_shares(booster: lgb.Booster, x: sparse.csr_matrix) -> list[Contributions]:
    """Each leaf's value, shared among the splits on its path by their gain (Yang et al. 2018).

    Our reading: a leaf's value counts from its tree's mean, so that no input is credited with
    the average prediction.
    """
    trees = [list(_leaves(tree["tree_structure"])) for tree in booster.dump_model()["tree_info"]]
    outputs, rows = booster.num_model_per_iteration(), x.shape[0]
    reached = np.reshape(booster.predict(x, pred_leaf=True) if rows else [], (rows, len(trees)))
    contributions = []
    for output in range(outputs):
        own = trees[output::outputs]
        first = np.cumsum([0, *map(len, own)])
        table = sparse.dok_array((first[-1], x.shape[1]))
        means = [_mean(leaves) for leaves in own]
        for leaves, offset, mean in zip(own, first, means, strict=False):
            for leaf, path in leaves:
                gain = sum(split["split_gain"] for split in path)
                for split in path:
                    cell = offset + leaf["leaf_index"], split["split_feature"]
                    table[cell] += (leaf["leaf_value"] - mean) * split["split_gain"] / gain
        hits = (reached[:, output::outputs] + first[:-1]).astype(int).ravel()
        pointers = np.arange(rows + 1) * len(own)
        chosen = sparse.csr_array((np.ones(len(hits)), hits, pointers), (rows, first[-1]))
        contributions.append(Contributions(np.full(rows, sum(means)), chosen @ table.tocsr()))
    return contributions


def _leaves(node: Node, path: tuple[Node, ...] = ()) -> Iterator[Leaf]:
    if "leaf_value" in node:
        yield Leaf(node, path)
    else:
        yield from _leaves(node["left_child"], (*path, node))
        yield from _leaves(node["right_child"], (*path, node))


def _mean(leaves: list[Leaf]) -> float:
    """A tree's mean output over its training rows."""
    rows = [leaf["leaf_count"] if path else 1 for leaf, path in leaves]
    return np.average([leaf["leaf_value"] for leaf, _ in leaves], weights=rows)
