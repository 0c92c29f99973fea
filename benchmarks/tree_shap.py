"""Time clinrisk's TreeSHAP against `shap.TreeExplainer`, on the same trees and rows.

    python benchmarks/tree_shap.py [--rows N]

Both end with a sparse matrix of all the values. Imports, loading and fitting are not timed.
"""

import sys

from contest import COMPARED, inputs, ours, timed
from harness import PEERS, Goal, Rival, show
from scipy import sparse

MODEL = "model=gbm", "model.learning_rates=[0.06]", "model.depths=[7]"

with inputs(__doc__, rows=100_000) as (folder, shape):
    trees = ours("fit", folder, *MODEL)[1]["trees"]
    cost, _ = ours("explain", folder, *MODEL)
    theirs, _ = timed(sys.executable, PEERS / "tree_explainer.py", folder, COMPARED)
    gap = abs(sparse.load_npz(folder / "clinrisk.npz") - sparse.load_npz(folder / "shap.npz")).max()
check = f"equal to {gap:.0e}, on one row in {COMPARED}"
rival = Rival("`shap.TreeExplainer`", theirs, Goal(2), check, gap < 1e-9)
show(f"TreeSHAP, {trees} trees of depth 7, {shape}", cost, [rival])
