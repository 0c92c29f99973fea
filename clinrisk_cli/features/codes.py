"""How often each code group, or each care setting, came up in each step."""

import numpy as np
from scipy import sparse

from clinrisk_cli.cohort.examples import among
from clinrisk_cli.data.codes import Kind
from clinrisk_cli.features.history import Block, History
from clinrisk_cli.features.inputs import Feature


def code_counts(history: History, *, kinds: list[Kind]) -> Block:
    """Counts of the code groups of these `kinds`, such as diagnosis or drug."""
    groups = history.tables.db.sql("SELECT name, label, kind FROM code_groups ORDER BY code_group")
    rows = groups.fetchall()
    wanted = np.array([kind in kinds for _, _, kind in rows], dtype=bool)
    history.tables.db.register(
        "wanted_groups",
        {"code_group": np.flatnonzero(wanted), "feature": np.arange(wanted.sum(), dtype=np.int32)},
    )
    features = [Feature(name, label) for name, label, kind in rows if kind in kinds]
    return _count(history, "(FROM coded_events JOIN wanted_groups USING (code_group))", features)


def setting_counts(history: History) -> Block:
    """Counts of claim lines by care setting."""
    db = history.tables.db
    db.execute(
        f"""CREATE OR REPLACE TEMP TABLE settings AS
            SELECT setting, (row_number() OVER (ORDER BY setting) - 1)::INTEGER AS feature
            FROM (SELECT DISTINCT setting FROM events
                  WHERE setting IS NOT NULL AND {among(history.examples.patient)})"""
    )
    features = [
        Feature(f"setting:{setting}", f"{setting.replace('_', ' ').capitalize()} claims")
        for (setting,) in db.sql("SELECT setting FROM settings ORDER BY feature").fetchall()
    ]
    return _count(history, "(FROM events JOIN settings USING (setting))", features)


def _count(history: History, events: str, features: list[Feature]) -> Block:
    """`events` has a column `feature`, a position in `features`. Reversed lines net out."""
    example, step, feature, count = history.fetch(
        f"""SELECT example_id, step, feature, sum(sign)::FLOAT AS lines
            FROM {history.known(events)} GROUP BY ALL HAVING lines > 0"""
    )
    shape = len(history.examples), history.steps, len(features)
    return Block(
        counted=features, counts=sparse.coo_array((count, (example, step, feature)), shape)
    )
