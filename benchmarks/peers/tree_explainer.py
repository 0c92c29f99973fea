"""SHAP values of saved trees by `shap.TreeExplainer`: tree_explainer.py FOLDER SAVE_EVERY."""

import sys
from pathlib import Path

import lightgbm as lgb
import numpy as np
import shap
from scipy import sparse
from stopwatch import stopwatch

BLOCK = 2000  # rows; dense blocks are quicker than sparse rows, and all at once would not fit

folder, every = Path(sys.argv[1]), int(sys.argv[2])
booster = lgb.Booster(model_str=np.load(folder / "state.npz")["booster"].tobytes().decode())
x = sparse.load_npz(folder / "train_raw.npz")
rows, width = x.shape
x.resize(rows, booster.num_feature())  # clinrisk's trees have an empty column at the end
with stopwatch():
    explainer = shap.TreeExplainer(booster)
    blocks = (x[start : start + BLOCK].toarray() for start in range(0, rows, BLOCK))
    values = sparse.vstack([sparse.csr_array(explainer.shap_values(block)) for block in blocks])
saved = values[::every][:, :width]
base = np.full((saved.shape[0], 1), explainer.expected_value)
sparse.save_npz(folder / "shap.npz", sparse.hstack([saved, base], format="csr"), compressed=False)
