"""Examples of hospital choice: one a visit, labelled with its provider's level."""

from dataclasses import replace

import numpy as np

from clinrisk_cli.cohort.design import Design
from clinrisk_cli.cohort.examples import Examples
from clinrisk_cli.cohort.funnel import ALIVE, narrow
from clinrisk_cli.cohort.shards import IN_SHARD, create_by_shard
from clinrisk_cli.data.sql import one_row
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.errors import UserError

FLAGS = "surgery", "emergency", "severe"
MAX_LEVELS = 20


def visit_examples(tables: Tables, design: Design) -> Examples:
    """Leaves `visits` in the database. The field `visit` numbers a patient's rows there."""
    levels = _create_visits(tables)
    rules = {
        "is a visit": "true",
        "provider's level known": "level IS NOT NULL",
        "alive at the visit": ALIVE,
        "not before birth": "coalesce(index_time >= birth_date, true)",
    }
    # Nobody is dropped for a field that the whole dataset lacks.
    needs = {
        "birth date or age known": "birth_date IS NOT NULL OR age IS NOT NULL",
        "sex known": "sex IS NOT NULL" if "sex" in tables.static_fields else "false",
        "has a main diagnosis": "diagnosis IS NOT NULL",
    }
    candidates = """SELECT visits.*, time AS index_time, COLUMNS('^(birth_date|age|sex)$')
                    FROM visits JOIN patients USING (patient)"""
    had = one_row(
        tables.db,
        f"SELECT {', '.join(f'bool_or({n})' for n in needs.values())} FROM ({candidates})",
    )
    rules |= {rule: need for (rule, need), some in zip(needs.items(), had, strict=True) if some}
    if design.as_of is not None:
        del rules["provider's level known"]
        return narrow(tables, design, candidates, rules, ["visit"])
    examples = narrow(tables, design, candidates, rules, ["visit", "level"])
    present, y = np.unique(examples.fields.pop("level"), return_inverse=True)
    if not 2 <= len(present) <= MAX_LEVELS:
        raise UserError(
            f"The visits' providers have {len(present):,} different levels, and this study needs "
            f"from 2 to {MAX_LEVELS}. Check the providers table's `level`."
        )
    return replace(examples, y=y, classes=tuple(levels[at] for at in present))


def _create_visits(tables: Tables) -> list[str]:
    """A visit is a claim, or without claim ids a patient's lines at one provider and time.

    It is described by the lines that were known first, so that no later version changes the past.
    Returns the levels, the commonest first; `level` is a position in them.
    """
    key = """patient, visit, if(visit IS NULL, time, NULL) AS moment,
             if(visit IS NULL, provider, NULL) AS place"""
    given = dict.fromkeys(FLAGS, "NULL::INTEGER")
    given["emergency"] = "regexp_matches(setting, '^(emergency|er$|ed$)')::INTEGER"
    given |= {flag: flag for flag in FLAGS if flag in tables.event_fields}
    flags = ", ".join(
        f"arg_min_null({sql}, (known_at, -{sql}))::FLOAT AS {flag}" for flag, sql in given.items()
    )
    lines = "source <> 'pharmacy' AND sign > 0 AND (provider IS NOT NULL OR amount IS NOT NULL)"
    db = tables.db
    levels = db.sql(
        f"""SELECT level FROM events JOIN providers USING (provider)
            WHERE {lines} AND level IS NOT NULL GROUP BY level ORDER BY count(*) DESC, level"""
    ).fetchall()
    db.register(
        "levels", {"level": np.array(levels, dtype=str).ravel(), "at": np.arange(len(levels))}
    )
    db.execute(
        """CREATE OR REPLACE TEMP TABLE sites AS
            SELECT provider, (row_number() OVER (ORDER BY provider))::INTEGER AS site,
                   "at"::TINYINT AS level, region, physician_density
            FROM providers JOIN levels USING (level)"""
    )
    create_by_shard(
        tables,
        "visits",
        f"""SELECT (row_number() OVER (PARTITION BY patient ORDER BY first.time, first.site,
                                       known_at, main, claim.visit))::INTEGER AS visit,
                   patient, first.time, known_at, first.site, first.level, {", ".join(FLAGS)},
                   if(main.known_at <= known_at, main.code_group, NULL) AS diagnosis
            FROM (
                SELECT {key}, min(known_at) AS known_at, {flags},
                       min({{'known_at': known_at, 'time': time, 'site': site, 'level': level}})
                           AS first
                FROM events LEFT JOIN sites USING (provider)
                WHERE {IN_SHARD} AND {lines} GROUP BY ALL
            ) claim
            LEFT JOIN (
                SELECT {key}, min({{'known_at': known_at, 'code_group': code_group}}) AS main
                FROM coded_events JOIN code_groups USING (code_group)
                WHERE {IN_SHARD} AND sign > 0 AND kind = 'diagnosis' AND position = 1 GROUP BY ALL
            ) coded(member) ON member = patient AND (coded.visit, coded.moment, coded.place)
                               IS NOT DISTINCT FROM (claim.visit, claim.moment, claim.place)""",
    )
    return [level for (level,) in levels]
