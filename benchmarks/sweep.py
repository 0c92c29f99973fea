"""A sweep of eight jobs, beside the same eight runs one after another, each without a cache.

python benchmarks/sweep.py [MEMBERS]
"""

import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from harness import CLINRISK, Cost, Goal, Rival, measure, show

MODELS, PERIODS = ("lr", "lasso", "gbm", "retain"), ("quarter", "year")
TOLERANCE = 0.02  # in R2, since a model's result may depend on its number of threads


def test_r2(run: Path) -> float:
    rows = "split == 'test' and group == 'all' and metric == 'r2' and model in @MODELS"
    return pd.read_csv(run / "metrics.csv").query(rows)["value"].item()


def main(home: Path, members: int) -> None:
    study = "study=medicaid_pmpm"
    measure(*CLINRISK, "simulate", study, f"dataset.size={members}", f"out={home}/data")
    train = *CLINRISK, "train", study, "dataset=tables", f"dataset.path={home}/data", "history=2"

    def run(name: object, *words: str) -> Cost:
        return measure(*train, *words, f"out={home}/{name}", f"cache={home}/cache_{name}")

    sweep = run("sweep", "-m", f"model={','.join(MODELS)}", f"period={','.join(PERIODS)}")
    jobs = list(enumerate(product(MODELS, PERIODS)))
    seconds, cpu, memory, _ = zip(
        *(run(k, f"model={model}", f"period={period}") for k, (model, period) in jobs), strict=True
    )
    gap = np.abs(
        [test_r2(home / str(k)) - test_r2(*home.glob(f"sweep/{k:03}_*")) for k, _ in jobs]
    ).max()
    apart, check = Cost(sum(seconds), sum(cpu), max(memory)), f"R2 differs by at most {gap:.4f}"
    rival = Rival("Eight separate runs", apart, Goal(1 / 0.6), check, gap <= TOLERANCE)
    show(f"A sweep of four models and two periods, {members:,} simulated members", sweep, [rival])


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 12_000)
