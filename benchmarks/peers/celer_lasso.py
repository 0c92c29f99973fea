"""10-fold LASSO by celer: celer_lasso.py FOLDER PENALTY...

celer's `LassoCV` does not start under scikit-learn 1.9, so this calls its solver in the same way.
"""

import sys
from pathlib import Path

import numpy as np
from celer import celer_path
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.model_selection import PredefinedSplit
from stopwatch import stopwatch


def path(x, y, penalties):
    """Coefficients (columns x penalties) and intercepts."""
    mean = np.asarray(x.mean(axis=0)).ravel()
    centring = {"X_offset": mean, "X_scale": np.ones_like(mean)}
    centred = y - y.mean()
    _, coef, _ = celer_path(x, centred, "lasso", alphas=penalties, tol=1e-4, prune=True, **centring)
    return coef, y.mean() - mean @ coef


def held_out_loss(own, held):
    coef, intercept = path(x[own], y[own], penalties)
    return ((x[held] @ coef + intercept - y[held, None]) ** 2).mean(axis=0)


folder, penalties = Path(sys.argv[1]), np.array(sys.argv[2:], float)
x, train = sparse.load_npz(folder / "train_scaled.npz").tocsc(), np.load(folder / "train.npz")
y = train["y"]
with stopwatch() as found:
    folds = PredefinedSplit(train["fold"]).split()
    losses = Parallel(-1)(delayed(held_out_loss)(*fold) for fold in folds)
    found["penalty"] = penalties[np.mean(losses, axis=0).argmin()]
    coef, intercept = path(x, y, np.array([found["penalty"]]))
np.save(
    folder / "celer.npy", (sparse.load_npz(folder / "test_scaled.npz") @ coef + intercept)[:, 0]
)
