"""Time `model=lasso` against scikit-learn's `LassoCV` and celer: the same folds and penalties.

    python benchmarks/lasso.py [--rows N]

clinrisk stops soon after the held-out loss turns. The peers are spared the penalties beyond that
point too, and get their inputs ready scaled. Imports and loading are not timed.
"""

import sys

import numpy as np
from contest import inputs, on_test_rows, ours, timed
from harness import PEERS, Goal, Rival, peer_python, show

with inputs(__doc__, rows=100_000) as (folder, shape):
    cost, found = ours("fit", folder, "model=lasso", "model.floor=false")
    penalties, rivals = found["search"]["penalty"], []
    for name, peer, python, goal in [
        ("scikit-learn `LassoCV`", "sklearn", sys.executable, 20),
        ("celer", "celer", peer_python("celer"), 2),
    ]:
        if python is None:
            rivals.append(Rival(name, None))
            continue
        theirs, chosen = timed(python, PEERS / f"{peer}_lasso.py", folder, *penalties)
        y, _, own, other = on_test_rows(folder, peer)
        gap = np.sqrt(np.mean((own - other) ** 2)) / y.std()
        check = f"penalty {chosen['penalty']:.3g}, ours {found['penalty']:.3g}; "
        check += f"test predictions differ by {gap:.2%} of the label's spread"
        agrees = np.isclose(chosen["penalty"], found["penalty"]) and gap < 0.01
        rivals.append(Rival(name, theirs, Goal(goal), check, agrees))
show(f"LASSO, 10 folds of {len(penalties)} penalties, {shape}", cost, rivals)
