"""What the model benchmarks share: the inputs of the simulated cost study, and a timed contestant.

As a script, `write FOLDER ROWS` makes the inputs, `fit FOLDER SETTING...` fits a model on them as
`clinrisk train` does, and `explain FOLDER SETTING...` then explains its training rows.
"""

import argparse
import json
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from harness import Cost, measure
from peers.stopwatch import stopwatch
from scipy import sparse

PARTS = "train", "validation", "test"
ROWS_A_MEMBER = 7.5  # fewer than a simulated member gives
STUDY = "study=medicaid_pmpm", "target=pctl_pmpm"
COMPARED = 20  # of every so many rows, one has its contributions compared

Result = tuple[Cost, dict[str, Any]]


@contextmanager
def inputs(description: str, rows: int) -> Iterator[tuple[Path, str]]:
    """A folder with as many training rows as the command line asks for, and their shape."""
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("--rows", type=int, default=rows)
    rows = parser.parse_args().rows
    with TemporaryDirectory() as folder:
        shape = measure(sys.executable, __file__, "write", folder, rows).output.splitlines()[-1]
        yield Path(folder), shape


def timed(python: object, *words: object) -> Result:
    """A script's cost by its own `stopwatch`, so without imports and loading, and its findings."""
    cost = measure(python, *words)
    found = json.loads(cost.output.splitlines()[-1])
    # Only the whole process's CPU time holds that of its workers.
    cpu_seconds = cost.cpu_seconds - found["cpu_before"]
    return cost._replace(seconds=found["seconds"], cpu_seconds=cpu_seconds), found


def ours(action: str, folder: Path, *settings: str) -> Result:
    return timed(sys.executable, __file__, action, folder, *settings)


def no_worse(y: Any, weight: Any, own: Any, rival: Any) -> tuple[str, bool]:
    """Both R2, and whether ours is at least the rival's less two standard errors of the gap."""
    variance = np.average((y - np.average(y, weights=weight)) ** 2, weights=weight)
    own, rival = (weight / weight.mean() * (y - each) ** 2 / variance for each in (own, rival))
    gap = own - rival
    words = f"test R2 {1 - rival.mean():.4f}, ours {1 - own.mean():.4f}"
    return words, bool(gap.mean() <= 2 * gap.std() / len(gap) ** 0.5)


def on_test_rows(folder: Path, peer: str) -> tuple[np.ndarray, ...]:
    """The labels, their weights, our predictions and the peer's."""
    y = np.load(folder / "test.npz")["y"]
    return y, np.ones(len(y)), *(np.load(folder / f"{name}.npy") for name in ("clinrisk", peer))


def _write(folder: Path, rows: str) -> None:
    """Our own `Rows`, and for the peers the same as plain arrays, raw and already scaled."""
    from clinrisk_cli import pipeline
    from clinrisk_cli.commands.config import compose_config
    from clinrisk_cli.commands.setup import start_run
    from clinrisk_cli.features.scaling import Scaler
    from clinrisk_cli.models import fitting
    from clinrisk_cli.models.base import patient_folds

    words = [f"dataset.size={round(int(rows) / ROWS_A_MEMBER)}", "max_examples=null"]
    cfg = compose_config("train", [*STUDY, *words, f"out={folder}/run", f"cache={folder}/cache"])
    with start_run("train", cfg) as run:
        data = pipeline.prepare(cfg, run)
    roles, columns = data.folds[-1]
    chosen = [np.flatnonzero(roles == role)[: int(rows)] for role in range(len(PARTS))]
    parts = [fitting.rows(data.inputs, data.examples, some, columns) for some in chosen]
    parts = [part._replace(weight=np.ones(len(part.y))) for part in parts]  # celer takes none
    (folder / "rows.pickle").write_bytes(pickle.dumps(parts))
    scaler = Scaler.fit(parts[0].inputs)
    sizes = [len(part) for part in (columns.static, columns.values, columns.counts, columns.steps)]
    for name, (own, y, _, patient) in zip(PARTS, parts, strict=True):
        for form, x in (("raw", own.flat()), ("scaled", scaler.matrix(own))):
            x = sparse.csr_matrix((x.data, x.indices, x.indptr), x.shape)  # with 32-bit indices
            sparse.save_npz(folder / f"{name}_{form}.npz", x, compressed=False)
        fold = patient_folds(patient, 10, cfg.seed)  # as in `model=lasso`
        np.savez(folder / f"{name}.npz", y=y, patient=patient, fold=fold, sizes=sizes)
    print(f"{len(parts[0].y):,} x {len(columns.flat()):,} simulated inputs")


def _model(folder: Path, settings: tuple[str, ...]) -> tuple[Any, list]:
    from clinrisk_cli.commands.config import compose_config
    from clinrisk_cli.models.fitting import build_model

    cfg = compose_config("train", [*STUDY, *settings])
    return build_model(cfg.model, 0, cfg.seed), pickle.loads((folder / "rows.pickle").read_bytes())


def _fit(folder: Path, *settings: str) -> None:
    model, (train, validation, test) = _model(folder, settings)
    if "torch" in sys.modules:
        import torch._dynamo  # noqa: F401 (or the first optimiser would import it, on the clock)
    with stopwatch() as found:
        found |= model.fit(train, validation).summary()
    np.save(folder / "clinrisk.npy", model.predict(test.inputs))
    np.savez(folder / "state.npz", **model.state())


def _explain(folder: Path, *settings: str) -> None:
    model, (train, _, _) = _model(folder, settings)
    model.restore(dict(np.load(folder / "state.npz")))
    with stopwatch():
        [(base, values)] = model.explain(train.inputs)
    compared = sparse.hstack([values[::COMPARED], base[::COMPARED, None]], format="csr")
    sparse.save_npz(folder / "clinrisk.npz", compared, compressed=False)


if __name__ == "__main__":
    action, folder, *rest = sys.argv[1:]
    {"write": _write, "fit": _fit, "explain": _explain}[action](Path(folder), *rest)
