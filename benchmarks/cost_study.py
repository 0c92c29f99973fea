"""Time the whole cost study, from simulated CSV files to four tested models, against a script.

    python benchmarks/cost_study.py [--members N]

Both start in a new process, clinrisk with a cold cache. Only clinrisk checks the data, and writes
intervals, explanations, saved models and reports.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from contest import no_worse
from harness import CLINRISK, PEERS, Goal, Rival, measure, show

from clinrisk_cli.simulation.claims import write_claims

MODELS = "lr", "lasso", "gbm", "retain"
STUDY = "study=medicaid_pmpm", "target=log_pmpm", f"model={','.join(MODELS)}", "device=cpu"


def compare(runs: Path, plain: pd.DataFrame) -> tuple[str, bool]:
    checks = {}
    for model in MODELS:
        [file] = runs.glob(f"*_{model}/predictions.parquet")
        own = pd.read_parquet(file).query("split == 'test'").set_index("patient_id").sort_index()
        if not (own.index.equals(plain.index) and np.allclose(own["y_true"], plain["y"])):
            return "the same test members and labels", False
        checks[model] = no_worse(plain["y"], plain["weight"], own["y_pred"], plain[model])
    words = "; ".join(f"`{model}` {score}" for model, (score, _) in checks.items())
    return f"the same {len(plain):,} test labels; {words}", all(ok for _, ok in checks.values())


parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--members", type=int, default=12_000)
members = parser.parse_args().members
with TemporaryDirectory() as folder:
    data, cache, runs, out = (Path(folder, name) for name in ("data", "cache", "runs", "plain"))
    write_claims(data, size=members, seed=0)
    places = "dataset=tables", f"dataset.path={data}", f"cache={cache}", f"out={runs}"
    cost = measure(*CLINRISK, "train", "-m", *STUDY, *places)
    theirs = measure(sys.executable, PEERS / "plain_cost_study.py", data, out)
    rival = Rival(
        "A plain script", theirs, Goal(5), *compare(runs, pd.read_parquet(out).sort_index())
    )
show(f"The cost study, four models, {members:,} simulated members", cost, [rival])
