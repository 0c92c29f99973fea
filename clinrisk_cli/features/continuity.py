"""Continuity of care and providers' votes, as of each visit (Chen et al., 2020).

Each table built here is a timeline: a row holds the state from its `known_at` until the next.
"""

from clinrisk_cli.cohort.shards import IN_SHARD, create_by_shard
from clinrisk_cli.data.tables import Tables
from clinrisk_cli.features.history import Block, History, not_by_shard
from clinrisk_cli.features.inputs import Feature

LABELS = {
    "visits": "Visits so far",
    "upc": "Share of visits at the most used provider (UPC)",
    "lupc": "Share of visits at the least used provider (LUPC)",
    "secoc": "Share of consecutive visits at one provider (SECOC)",
    "coci": "Continuity of care index (COCI)",
    "mfpc": "Patients who use the provider most (MFPC)",
    "lfpc": "Patients who use the provider least (LFPC)",
    "physician_density": "Physician density",
    "dir": "Share of visits with this main diagnosis (DIR)",
}

ORDERED = f"""
    SELECT *, (row_number() OVER (PARTITION BY patient ORDER BY known_at, visit))::INTEGER AS n
    FROM visits WHERE {IN_SHARD} AND site IS NOT NULL"""

# A visit joins the chain between its nearest known neighbours in time. For most that is the end,
# so only the visits that became known late have to search for theirs.
LINKS = """
    WITH placed AS (
        SELECT patient, n, visit, site, max(visit) OVER earlier > visit AS late,
               arg_max(site, visit) OVER earlier AS last_site
        FROM ordered
        WINDOW earlier AS (
            PARTITION BY patient ORDER BY n ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        )
    )
    SELECT patient, n, coalesce(last_site = site, false)::INTEGER AS repeats
    FROM placed WHERE late IS NOT true
    UNION ALL
    SELECT patient, n, coalesce(before = site, false)::INTEGER + (site = after)::INTEGER
                       - coalesce(before = after, false)::INTEGER
    FROM (
        SELECT patient, new.n, new.site,
               arg_max(old.site, old.visit) FILTER (old.visit < new.visit) AS before,
               arg_min(old.site, old.visit) FILTER (old.visit > new.visit) AS after
        FROM placed new JOIN ordered old USING (patient) WHERE late AND old.n < new.n GROUP BY ALL
    )"""

# A provider's tally holds from one visit to it until the next, so it is repeated for those states.
TALLIES = """
    SELECT patient, n, max(tally) AS most, min(tally) AS least, sum(tally * (tally - 1)) AS pairs,
           arg_max(site, (tally << 32) + latest) AS most_used,
           arg_min(site, (tally << 32) - latest) AS least_used
    FROM (
        SELECT patient, site, row_number() OVER own AS tally, max(visit) OVER own AS latest,
               unnest(range(n, coalesce(lead(n) OVER own, total + 1)))::INTEGER AS n
        FROM ordered
        JOIN (SELECT patient, count(*) AS total FROM ordered GROUP BY ALL) USING (patient)
        WINDOW own AS (PARTITION BY patient, site ORDER BY ordered.n)
    )
    GROUP BY ALL"""

CONTINUITY = f"""
    WITH ordered AS ({ORDERED})
    SELECT patient, known_at, n AS visits, (most / n)::FLOAT AS upc, (least / n)::FLOAT AS lupc,
           (sum(repeats) OVER timeline / nullif(n - 1, 0))::FLOAT AS secoc,
           (pairs / nullif(n::BIGINT * (n - 1), 0))::FLOAT AS coci, most_used, least_used
    FROM ordered JOIN ({LINKS}) USING (patient, n) JOIN ({TALLIES}) USING (patient, n)
    WINDOW timeline AS (PARTITION BY patient ORDER BY n)
    QUALIFY lead(known_at) OVER timeline IS DISTINCT FROM known_at"""


@not_by_shard()
def continuity(history: History, *, hindsight: bool) -> Block:
    """The patient's indices, and what describes their usual provider and their home region.

    With `hindsight`, as published: all visits count, later ones too, and the provider described is
    the one that was chosen. Both give the label away.
    """
    db = history.tables.db
    create_by_shard(history.tables, "continuity", CONTINUITY)
    rows = history.latest(history.index_visits(), "continuity", "patient", hindsight=hindsight)
    rows = (
        f"""(SELECT * EXCLUDE (site), {"site" if hindsight else "most_used"} AS site FROM {rows})"""
    )
    for votes, choice in (("mfpc", "most_used"), ("lfpc", "least_used")):
        _count_votes(history.tables, choice, votes)
        rows = history.latest(rows, f"{votes}_votes", "site", hindsight=hindsight)
    by_diagnosis = """(
        SELECT patient, diagnosis, known_at,
               sum(count(*)) OVER (PARTITION BY patient, diagnosis ORDER BY known_at) AS same
        FROM visits WHERE site IS NOT NULL GROUP BY patient, diagnosis, known_at)"""
    rows = history.latest(rows, by_diagnosis, "patient, diagnosis", hindsight=hindsight)
    columns = {name: name for name in LABELS} | {
        "visits": "coalesce(visits, 0)",
        "mfpc": "if(site IS NULL, NULL, coalesce(mfpc, 0))",
        "lfpc": "if(site IS NULL, NULL, coalesce(lfpc, 0))",
        "dir": "if(diagnosis IS NULL, NULL, coalesce(same, 0) / visits)",
    }
    source = f"{rows} LEFT JOIN {_density(history, hindsight)}"
    found = history.by_example(source, list(columns.values()))
    db.execute("DROP TABLE continuity")
    return Block(
        {Feature(*named): column for named, column in zip(LABELS.items(), found, strict=True)}
    )


@not_by_shard()
def level_shares(history: History) -> Block:
    """The share of the patient's earlier visits at each level."""
    levels = history.tables.db.sql('SELECT "at", level FROM levels ORDER BY 1').fetchall()
    shares = ", ".join(
        f"sum(count_if(level = {at})) OVER timeline / sum(count(*)) OVER timeline AS share_{at}"
        for at, _ in levels
    )
    timeline = f"""(SELECT patient, known_at, {shares} FROM visits WHERE site IS NOT NULL
                    GROUP BY patient, known_at
                    WINDOW timeline AS (PARTITION BY patient ORDER BY known_at))"""
    rows = history.latest(history.index_visits(), timeline, "patient")
    found = history.by_example(rows, [f"share_{at}" for at, _ in levels])
    features = [
        Feature(f"share:{name}", f"Share of earlier visits at: {name}") for _, name in levels
    ]
    return Block(dict(zip(features, found, strict=True)))


def _count_votes(tables: Tables, choice: str, name: str) -> None:
    """Create each provider's running count of the patients whose `choice` it is."""
    changes = f"""
        SELECT site, known_at, sum(change)::INTEGER AS change FROM (
            SELECT known_at, unnest([{choice}, former]) AS site, unnest([1, -1]) AS change
            FROM (SELECT *, lag({choice}) OVER (PARTITION BY patient ORDER BY known_at) AS former
                  FROM continuity WHERE {IN_SHARD})
            WHERE {choice} IS DISTINCT FROM former
        ) GROUP BY ALL"""
    create_by_shard(tables, "changes", changes)
    tables.db.execute(
        f"""CREATE OR REPLACE TEMP TABLE {name}_votes AS
            SELECT site, known_at,
                   (sum(sum(change)) OVER (PARTITION BY site ORDER BY known_at))::INTEGER AS {name}
            FROM changes GROUP BY site, known_at"""
    )


def _density(history: History, hindsight: bool) -> str:
    """What to join for physician density: the provider's own, or that of the patient's region."""
    if hindsight or "region" not in history.tables.static_fields:
        return "(SELECT site, physician_density FROM sites) USING (site)"
    return """(SELECT patient, physician_density FROM patients JOIN (
                   SELECT region, median(physician_density) AS physician_density
                   FROM providers GROUP BY ALL
               ) USING (region)) USING (patient)"""
