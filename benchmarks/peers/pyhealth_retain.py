"""PyHealth's RETAIN on each step's codes and values, and static fields: pyhealth_retain.py FOLDER.

Its samples are batched once, before the clock starts. PyHealth sizes its GRUs as its embedding.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from dense_retain import BATCH, load, train
from pyhealth.datasets import create_sample_dataset, get_dataloader
from pyhealth.models import MultimodalRETAIN
from stopwatch import stopwatch

SCHEMA = {"codes": "nested_sequence", "numbers": "nested_sequence_floats", "static": "tensor"}


def samples(x, y):
    for number, label in enumerate(y):
        row = x[number].toarray()[0]
        steps = row[static:].reshape(-1, values + counts)
        yield {
            "patient_id": str(number),
            "codes": [
                [str(code) for code in np.flatnonzero(s[values:])] or ["none"] for s in steps
            ],
            "numbers": steps[:, :values].tolist(),
            "static": row[:static].tolist(),
            "label": float(label),
        }


def losses():
    return (model(**own[number])["loss"] for number in torch.randperm(len(own)))


def validation_loss():
    return sum(model(**batch)["loss"] * len(batch["label"]) for batch in held) / len(held_y)


(x, y, held_x, held_y), (static, values, counts) = load(Path(sys.argv[1]))
torch.manual_seed(0)
everyone = [*samples(x, y), *samples(held_x, held_y)]
dataset = create_sample_dataset(everyone, SCHEMA, {"label": "regression"})
own = list(get_dataloader(dataset.subset(range(len(y))), BATCH, shuffle=True))
held = list(get_dataloader(dataset.subset(range(len(y), len(everyone))), BATCH))
model = MultimodalRETAIN(dataset)
with stopwatch() as found:
    found["epochs"] = train(model, losses, validation_loss)
