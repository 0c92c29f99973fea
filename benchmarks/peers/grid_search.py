"""`GridSearchCV` over LightGBM, with the settings of `model=gbm`: grid_search.py FOLDER."""

import sys
from pathlib import Path

import lightgbm as lgb
import numpy as np
from scipy import sparse
from sklearn.model_selection import GridSearchCV, GroupKFold
from stopwatch import stopwatch

GRID = {"learning_rate": [0.03, 0.06], "max_depth": [4, 7]}
TREES = {"n_estimators": 1000, "min_child_samples": 30, "reg_lambda": 10, "max_bin": 63}
DRAWS = {"subsample": 0.8, "subsample_freq": 1, "feature_fraction_bynode": 0.2, "random_state": 0}


def fit_trees(x, y, patient, held, held_y, weight=None):
    """The search runs a fit on each core, and the final fit has them all."""
    model = lgb.LGBMRegressor(**TREES, **DRAWS, force_col_wise=True, verbosity=-1, n_jobs=1)
    stop = lgb.early_stopping(60, verbose=False)
    options = {"sample_weight": weight, "eval_X": held, "eval_y": held_y, "callbacks": [stop]}
    scoring = "neg_mean_squared_error"
    search = GridSearchCV(model, GRID, scoring=scoring, cv=GroupKFold(5), n_jobs=-1, refit=False)
    search.fit(x, y, groups=patient, **options)
    return model.set_params(**search.best_params_, n_jobs=-1).fit(x, y, **options)


if __name__ == "__main__":
    folder, parts = Path(sys.argv[1]), ("train", "validation", "test")
    x, held, test = (sparse.load_npz(folder / f"{part}_raw.npz") for part in parts)
    train, validation = (dict(np.load(folder / f"{part}.npz")) for part in parts[:2])
    with stopwatch():
        model = fit_trees(x, train["y"], train["patient"], held, validation["y"])
    np.save(folder / "grid_search.npy", model.predict(test))
