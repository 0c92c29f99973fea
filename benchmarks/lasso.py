"""Time `model=lasso` against scikit-learn's `LassoCV` and celer: the same folds and penalties.

    python benchmarks/lasso.py [--rows N]

clinrisk stops soon after the held-out loss turns. The peers are spared the penalties beyond that
point too, and get their inputs ready scaled. Imports and loading are not timed.
"""

import sys

from contest import inputs, on_test_rows, ours, timed
from harness import PEERS, Goal, Rival, peer_python, show
from sklearn.metrics import r2_score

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
        score, other_score = r2_score(y, own), r2_score(y, other)
        # The held-out loss is so flat at its least that a solver's tolerance can move it a step.
        steps = penalties.index(chosen["penalty"]) - penalties.index(found["penalty"])
        check = f"penalty {chosen['penalty']:.3g}, ours {found['penalty']:.3g}; "
        check += f"test R2 {other_score:.4f}, ours {score:.4f}"
        agrees = abs(steps) <= 1 and abs(score - other_score) < 0.001
        rivals.append(Rival(name, theirs, Goal(goal), check, agrees))
show(f"LASSO, 10 folds of {len(penalties)} penalties, {shape}", cost, rivals)
