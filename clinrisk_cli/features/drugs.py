"""Which drugs a patient is taken to be on in each step (Hijosa-Guzmán et al., 2024)."""

from typing import Annotated

import numpy as np
from scipy import sparse

from clinrisk_cli.data.codes import Kind
from clinrisk_cli.data.sql import literals
from clinrisk_cli.features.history import Block, History
from clinrisk_cli.features.inputs import Feature
from clinrisk_cli.settings import Count, Positive, Rule

FADED = 0.05  # a decayed drug counts as stopped below this

_RATES = Rule("rates by code, with one for `other`", lambda x: type(x) is dict and "other" in x)
Decay = Annotated[dict[str, Positive], _RATES]


def drug_vectors(
    history: History, *, kinds: list[Kind], window: Count, decay: Decay | None
) -> Block:
    """1 in the step of a dispensing and in the rest of its `window`.

    With `decay` the value falls instead by exp(-rate) a step. The rate is that of the longest
    key with which the code begins, and `other` for the rest. ATC codes are used whole.
    """
    rates = {str(prefix): rate for prefix, rate in (decay or {}).items()}
    drugs = f"""(
        SELECT * EXCLUDE (name, label), if(system = 'atc', 'atc:' || code, name) AS name,
               if(system = 'atc' AND name <> 'atc:' || code, 'ATC ' || code, label) AS label
        FROM coded_events JOIN code_groups USING (code_group)
        WHERE list_contains({literals(kinds)}, kind)
    )"""
    history.tables.db.execute(
        f"""CREATE OR REPLACE TEMP TABLE drugs AS
            SELECT name, min(label) AS label,
                   (row_number() OVER (ORDER BY name) - 1)::INTEGER AS drug
            FROM {drugs} GROUP BY name"""
    )
    names = history.tables.db.sql("SELECT name, label FROM drugs ORDER BY drug").fetchall()
    features = [Feature(*drug) for drug in names]
    rate = np.array([_rate(name.partition(":")[2], rates) for name, _ in names])
    lasts = (np.log(FADED) / -rate).astype(int) + 1 if rates else np.full(len(features), window)

    # Earlier steps are read too, since their drugs carry into the first ones.
    extra, steps = int(lasts.max(initial=1)) - 1, history.steps
    known = history.known(f"(FROM {drugs} JOIN drugs USING (name))", steps=steps + extra)
    example, drug, start, stop = history.fetch(
        f"""SELECT example_id, drug, step - {extra} AS start,
                   lead(start, 1, {steps}) OVER (PARTITION BY example_id, drug ORDER BY step)
            FROM (SELECT example_id, drug, step FROM {known} GROUP BY ALL HAVING sum(sign) > 0)"""
    )
    length = np.minimum(stop - start, lasts[drug])
    fill = np.repeat(np.arange(len(start)), length)
    since = np.arange(len(fill)) - (length.cumsum() - length)[fill]
    fill, since = (x[start[fill] + since >= 0] for x in (fill, since))
    value = np.exp(-rate[drug[fill]] * since).astype(np.float32)
    cells = example[fill], (start[fill] + since).astype(np.int32), drug[fill]
    counts = sparse.coo_array((value, cells), (len(history.examples), steps, len(features)))
    return Block(counted=features, counts=counts)


def _rate(code: str, rates: dict[str, float]) -> float:
    prefix = max((key for key in rates if code.startswith(key)), key=len, default="other")
    return rates.get(prefix, 0.0)
