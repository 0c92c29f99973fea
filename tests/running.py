"""Running clinrisk as its users do, on small tables that a test writes."""

import json
import subprocess
import sys
import time
from pathlib import Path
from uuid import uuid4

import numpy as np
import pandas as pd

from clinrisk_cli import pipeline
from clinrisk_cli.commands.config import compose_config
from clinrisk_cli.commands.setup import start_run
from clinrisk_cli.main import main

QUICK = {
    "lr": ["model=lr"],
    "lasso": ["model=lasso"],
    "gbm": ["model=gbm", "model.trees=20"],
    "retain": ["model=retain", "model.epochs=2", "model.width=16"],
}


class Workplace:
    def __init__(self, folder: Path, cache: Path):
        self.folder, self.cache = folder, cache

    def fresh(self) -> Path:
        return self.folder / uuid4().hex[:8]

    def write(self, **tables) -> list[str]:
        """Write tables, as frames or CSV text, and return the settings that read them."""
        folder = self.fresh()
        folder.mkdir()
        for name, table in tables.items():
            if isinstance(table, str):
                lines = [line.strip() for line in table.strip().splitlines()]
                (folder / f"{name}.csv").write_text("\n".join(lines) + "\n")
            else:
                table.to_csv(folder / f"{name}.csv", index=False)
        return ["dataset=tables", f"dataset.path={folder}"]

    def run(self, *words) -> Path:
        out = self.fresh()
        assert main([*words, f"out={out}", f"cache={self.cache}"]) == 0
        assert manifest(out)["status"] == "done"
        return out

    def refuse(self, capsys, *words) -> str:
        """The message of a command that must stop with exit code 2 and leave nothing behind."""
        out = self.fresh()
        capsys.readouterr()
        assert main([*words, f"out={out}", f"cache={self.cache}"]) == 2
        assert not out.exists()
        return capsys.readouterr().err.splitlines()[-1]

    def examples(self, *words):
        """The examples of a study before any split, as a frame, with all their inputs by name."""
        cfg = compose_config("train", [*words, f"out={self.fresh()}", f"cache={self.cache}"])
        with start_run("train", cfg) as run:
            tables, design = pipeline.read(cfg, run), pipeline.design_of(cfg)
            examples = pipeline.bind(cfg.target)(tables, design)
            blocks = pipeline.blocks_of(cfg)
            inputs = pipeline.shards_of(cfg).inputs(tables, examples, design, blocks)
        ids = tables.db.sql("SELECT patient_id FROM patients ORDER BY patient").df()["patient_id"]
        y = np.array(examples.classes)[examples.y] if examples.classes else examples.y
        index = [ids.to_numpy()[examples.patient], pd.to_datetime(examples.index_time)]
        frame = pd.DataFrame(
            inputs.flat().toarray(),
            pd.MultiIndex.from_arrays(index, names=["patient_id", "index_time"]),
            [feature.name for feature in inputs.columns.flat()],
        )
        labels = pd.DataFrame({"y": y, "weight": examples.weight}, frame.index)
        return pd.concat([labels, frame], axis=1), examples.flow


def manifest(run: Path) -> dict:
    return json.loads((run / "manifest.json").read_text())


def metric(run: Path, name: str, model: str) -> pd.Series:
    table = pd.read_csv(run / "metrics.csv")
    return table.query(
        "split == 'test' and group == 'all' and metric == @name and model == @model"
    ).iloc[-1]


def predictions(run: Path) -> pd.DataFrame:
    return pd.read_parquet(run / "predictions.parquet")


def start(*words, **options) -> subprocess.Popen:
    """The command in a process of its own, for a test that stops it or limits it."""
    command = [sys.executable, "-m", "clinrisk_cli", *map(str, words)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def wait_until(happened, process):
    while not happened():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)
