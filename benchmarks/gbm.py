"""Time `model=gbm` against `GridSearchCV` over LightGBM: the same grid, 5 folds and a final fit.

    python benchmarks/gbm.py [--rows N]

Both stop early. clinrisk searches on a sample of 10,000 rows, which is most of its gain, so the
test score shows what that costs. Imports and loading are not timed.
"""

import sys

from contest import inputs, no_worse, on_test_rows, ours, timed
from harness import PEERS, Goal, Rival, show

with inputs(__doc__, rows=100_000) as (folder, shape):
    cost, _ = ours("fit", folder, "model=gbm")
    theirs, _ = timed(sys.executable, PEERS / "grid_search.py", folder)
    rival = Rival(
        "`GridSearchCV`", theirs, Goal(4), *no_worse(*on_test_rows(folder, "grid_search"))
    )
show(f"GBM grid, 5 folds, {shape}", cost, [rival])
