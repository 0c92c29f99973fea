"""10-fold LASSO by scikit-learn's `LassoCV`: sklearn_lasso.py FOLDER PENALTY..."""

import sys
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LassoCV
from sklearn.model_selection import PredefinedSplit
from stopwatch import stopwatch

folder, penalties = Path(sys.argv[1]), np.array(sys.argv[2:], float)
x, train = sparse.load_npz(folder / "train_scaled.npz").tocsc(), np.load(folder / "train.npz")
with stopwatch() as found:
    folds = PredefinedSplit(train["fold"])
    model = LassoCV(alphas=penalties, cv=folds, n_jobs=-1).fit(x, train["y"])
    found["penalty"] = model.alpha_
np.save(folder / "sklearn.npy", model.predict(sparse.load_npz(folder / "test_scaled.npz")))
