"""Small seeded data with a known signal, and models as their YAML files make them."""

from pathlib import Path

import numpy as np
from hydra.utils import instantiate
from omegaconf import OmegaConf
from scipy import sparse

import clinrisk_cli.commands.config  # noqa: F401 (registers the resolver if_paper)
from clinrisk_cli.features.inputs import Columns, Feature, Inputs
from clinrisk_cli.models.base import Rows

CONF = Path(__file__).parents[2] / "conf" / "model"


def make_model(name, classes=0, seed=0, **settings):
    model = OmegaConf.merge(OmegaConf.load(CONF / f"{name}.yaml"), settings)
    config = OmegaConf.create({"device": "auto", "model": model})
    return instantiate(config.model, classes=classes, seed=seed, _convert_="all")


def make_inputs(rows, seed=0, static=3, values=2, counts=6, steps=3):
    """Gappy inputs. The first patient has no observed step, and the second a single event."""
    rng = np.random.default_rng(seed)
    observed = rng.random((rows, steps)) < 0.9
    observed[:2] = False
    observed[1:2, -1:] = True
    measured = rng.normal(100, 20, (rows, steps, values))
    measured[~observed[..., None] | (rng.random(measured.shape) < 0.1)] = np.nan
    measured[:2] = np.nan
    counted = rng.poisson(0.5, (rows, steps, counts)) * observed[..., None]
    counted[:2] = 0
    counted[1:2, -1:, :1] = 1
    fixed = rng.normal(50, 10, (rows, static))
    fixed[:, 1:][rng.random(fixed[:, 1:].shape) < 0.1] = np.nan

    def named(names):
        return tuple(Feature(name, name.capitalize()) for name in names)

    columns = Columns(
        named(f"field{k}" if k else "age" for k in range(static)),
        named(f"lab{k}" for k in range(values)),
        named(f"code{k}" for k in range(counts)),
        tuple(f"{steps - k} days ago" for k in range(steps)),
    )
    flat_counts = sparse.csr_array(counted.reshape(rows, steps * counts).astype(np.float32))
    return Inputs(
        fixed.astype(np.float32), measured.astype(np.float32), flat_counts, observed, columns
    )


def make_rows(rows, classes=0, seed=0, **shape):
    """Labels driven by age and, at the latest step, by the first lab and the first code."""
    inputs = make_inputs(rows, seed, **shape)
    rng = np.random.default_rng(seed + 1000)
    flat = inputs.flat().toarray().astype(float)
    column = dict(zip((feature.name for feature in inputs.columns.flat()), flat.T, strict=True))
    score = (
        rng.normal(0, 0.3, rows)
        + (column.get("age", 50) - 50) / 20
        + np.nan_to_num(column.get("lab0@1", 100) - 100) / 20
        + 2 * np.log1p(column.get("code0@1", 0))
    )
    edges = np.linspace(-0.5, 2, classes + 1)[1:-1]
    y = np.digitize(score, edges) if classes else 1000 + 300 * score
    return Rows(inputs, y, rng.integers(1, 4, rows).astype(float), np.arange(rows) // 2)
