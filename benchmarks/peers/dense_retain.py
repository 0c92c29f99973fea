"""RETAIN on dense batches, sized and optimised as `model=retain` is: dense_retain.py FOLDER."""

import sys
import time
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
import torch._dynamo  # or the first optimiser would import it, on the clock
from scipy import sparse
from stopwatch import stopwatch
from torch import nn

BATCH, EPOCHS, PATIENCE = 512, 50, 3


class Retain(nn.Module):
    """A row holds the static fields, then each step's inputs."""

    def __init__(self, static, inputs, width=128, units=32):
        super().__init__()
        self.static, self.embed = nn.Linear(static, 1), nn.Linear(inputs, width, bias=False)
        self.alpha_gru, self.beta_gru = (nn.GRU(width, units, batch_first=True) for _ in range(2))
        self.alpha, self.beta = nn.Linear(units, 1), nn.Linear(units, width)
        self.out, self.dropout = nn.Linear(width, 1), nn.Dropout(0.5)

    def forward(self, rows):
        """`rows` stay sparse until here, since all of them dense would take gigabytes."""
        split = self.static.in_features
        static, steps = (torch.from_numpy(x.toarray()) for x in (rows[:, :split], rows[:, split:]))
        v = self.dropout(self.embed(steps.view(len(steps), -1, self.embed.in_features)))
        alpha = self.alpha(self.alpha_gru(v)[0]).softmax(dim=1)
        context = (alpha * self.beta(self.beta_gru(v)[0]).tanh() * v).sum(dim=1)
        return (self.out(self.dropout(context)) + self.static(static))[:, 0]


def train(network, losses, validation_loss, rate=0.003):
    """Keep the best epoch. Returns each one's validation loss, and clock and processor seconds."""
    start, epochs = (time.perf_counter(), time.process_time()), []
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.1, fused=True)
    for _ in range(EPOCHS):
        network.train()
        for loss in losses():
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 5)
            optimiser.step()
        network.eval()
        with torch.no_grad():
            loss = float(validation_loss())
        epochs.append((loss, time.perf_counter() - start[0], time.process_time() - start[1]))
        if epochs[-1] == min(epochs):
            best = deepcopy(network.state_dict())
        if len(epochs) - epochs.index(min(epochs)) > PATIENCE:
            break
    network.load_state_dict(best)
    return epochs


@torch.no_grad()
def predict(network, x):
    return torch.cat([network(x[start : start + BATCH]) for start in range(0, x.shape[0], BATCH)])


def fit(network, x, y, held, held_y, weight=None):
    """`y` and `held_y` are standardised."""
    y, held_y = torch.tensor(y).float(), torch.tensor(held_y).float()
    weight = torch.ones_like(y) if weight is None else torch.tensor(weight / weight.mean()).float()

    def losses():
        for rows in torch.randperm(len(y)).split(BATCH):
            yield (weight[rows] * (network(x[rows.numpy()]) - y[rows]) ** 2).mean()

    return train(network, losses, lambda: ((predict(network, held) - held_y) ** 2).mean())


def load(folder):
    """Training and validation inputs, a step after another; standardised labels; and the sizes."""
    static, values, counts, steps = np.load(folder / "train.npz")["sizes"].tolist()
    measured = static + np.arange(steps * values).reshape(steps, -1)
    counted = static + steps * values + np.arange(steps * counts).reshape(steps, -1)
    order = np.append(np.arange(static), np.hstack([measured, counted]))
    parts = "train", "validation"
    x, held = (sparse.load_npz(folder / f"{p}_scaled.npz")[:, order].astype("f4") for p in parts)
    y, held_y = (np.load(folder / f"{part}.npz")["y"] for part in parts)
    y, held_y = ((each - y.mean()) / y.std() for each in (y, held_y))
    return (x, y, held, held_y), (static, values, counts)


if __name__ == "__main__":
    data, (static, values, counts) = load(Path(sys.argv[1]))
    torch.manual_seed(0)
    with stopwatch() as found:
        found["epochs"] = fit(Retain(static, values + counts), *data)
