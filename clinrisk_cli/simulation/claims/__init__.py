"""Simulated Medicaid-like members, coverage, claims and pharmacy, for the cost study."""

from functools import partial
from pathlib import Path

import numpy as np

from clinrisk_cli.simulation.claims.billing import claims_table, pharmacy_table
from clinrisk_cli.simulation.claims.care import draw_care
from clinrisk_cli.simulation.claims.catalogue import Catalogue, build_catalogue
from clinrisk_cli.simulation.claims.members import coverage_table, draw_members, patients_table
from clinrisk_cli.simulation.writing import Files, write_simulation

LIMIT = 1_750_000
_ABOUT = """Members, coverage, claims and pharmacy of a health plan, 2011-2014.
Diagnosis codes are real ICD-9 codes.
Procedure and drug codes are made up, and code_maps/ groups them."""


def write_claims(folder: Path, *, size: int, seed: int) -> None:
    """Write four years of `size` members, whose cost persists as in Yang et al. (2018)."""
    catalogue = build_catalogue()
    draw = partial(_draw_chunk, catalogue)
    write_simulation(
        folder, draw, size=size, seed=seed, limit=LIMIT, about=_ABOUT, fixed=catalogue.maps
    )


def _draw_chunk(catalogue: Catalogue, rng: np.random.Generator, numbers: np.ndarray) -> Files:
    members = draw_members(rng, numbers)
    care = draw_care(rng, members)
    return {
        "patients": patients_table(rng, members),
        "coverage": coverage_table(rng, members),
        "claims": claims_table(rng, members, care, catalogue),
        "pharmacy": pharmacy_table(rng, members, care, catalogue),
    }
