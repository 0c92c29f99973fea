"""Claims with ids: header amounts, copies, versions and reversals.

Whatever is decided about a row depends only on rows known by the same time, except for
`superseded_at`, which says when a later one took its place.
"""

from clinrisk_cli.data.faults import refuse_rounded_ids
from clinrisk_cli.data.quality import NOTE, READ, WARNING
from clinrisk_cli.data.sql import MONEY, identifier, literal, literals, one_row
from clinrisk_cli.data.staging import Reading, Staged
from clinrisk_cli.errors import UserError

COPY = "copy of another row"
SUPERSEDED = "replaced by a later version"
PATTERN_LINES = 1_000_000  # of a claim type; so many show whether it repeats header amounts
_CLAIM = "patient_id, claim_id, claim_type"
_PAYMENT = f"{_CLAIM}, kind, version, paid_date, amount < 0"


class HeaderAmounts(UserError):
    """Claims of the types `kinds` seem to repeat their header's amount, and no setting says so."""

    def __init__(self, message: str, kinds: list[str]) -> None:
        super().__init__(message)
        self.kinds = kinds


def known_at(staged: Staged) -> str:
    dates = ("time", "end_time", "paid_date", "known_at")
    return f"greatest({', '.join(identifier(name) for name in dates if staged.has(name))})"


def _lines(staged: Staged) -> str:
    """The usable rows that have a claim id, with every column that the rules below need."""
    content = [c.name for c in staged.cells if c.type != "money" and c.field != "reversal"]
    line = staged.get("line", "VARCHAR")
    line = f"if(starts_with({line}, '0'), regexp_replace({line}, '^0+(.)', '\\1'), {line})"
    claim_type, setting = staged.get("claim_type", "VARCHAR"), staged.get("setting", "VARCHAR")
    return f"""(SELECT _id, _file, patient_id, claim_id, {claim_type} AS claim_type,
            {setting} AS setting, coalesce({claim_type}, {setting}, 'medical') AS kind,
            {line} AS line, coalesce({staged.get("version", "DOUBLE")}, 0) AS version,
            coalesce({staged.get("paid_date", "TIMESTAMP")}, '-infinity') AS paid_date,
            {known_at(staged)} AS known, coalesce({staged.get("amount", MONEY)}, 0) AS amount,
            hash({", ".join(map(identifier, content))}) AS content
        FROM {staged.rows} WHERE _aside IS NULL AND claim_id IS NOT NULL)"""


def _repeated(lines: str, key: str) -> str:
    """The rows whose key is not theirs alone. Most are, and windows over them would be slow."""
    return f"""(FROM {lines} WHERE hash({key}) IN
        (SELECT hash({key}) FROM {lines} GROUP BY ALL HAVING count(*) > 1))"""


def judge(reading: Reading, staged: Staged) -> str:
    """A table of the rows that are not plain claims: `_id`, `_repeat` (of a header amount),
    `_copy`, `_superseded_at` and `_reverses`."""
    db, name = reading.db, identifier(f"verdicts {staged.table.name}")
    lines = _lines(staged)
    with_exponent = f"(FROM {lines} WHERE claim_id LIKE '%E+%')"
    refuse_rounded_ids(db, _repeated(with_exponent, "patient_id, claim_id"), "claim_id")
    by_header = _header_kinds(reading, staged)
    is_header = f"kind IN {literals(by_header)}" if by_header else "false"
    # Lines that differ in their amounts cannot be repeating a header's, whatever the map says.
    db.execute(
        f"""CREATE OR REPLACE TABLE repeats AS SELECT _id, amount
        FROM {_repeated(f"(FROM {lines} WHERE {is_header} AND amount <> 0)", _PAYMENT)}
        WINDOW payment AS (PARTITION BY {_PAYMENT} ORDER BY known)
        QUALIFY min(amount) OVER payment = max(amount) OVER payment
            AND dense_rank() OVER (PARTITION BY {_PAYMENT}
                ORDER BY known, try_cast(line AS DOUBLE), coalesce(line, content::VARCHAR)) > 1"""
    )
    rows, dollars = one_row(db, "SELECT count(*), sum(amount) FROM repeats")
    check = f"{NOTE}header amount repeated on other lines, counted once"
    reading.ledger.add(staged.table.name, check, rows, dollars)
    reading.ledger.add(staged.table.name, READ, 0, dollars and -dollars)

    # A new version of a claim with a header amount replaces all of its lines.
    scope = f"hash({_CLAIM}, CASE WHEN NOT {is_header} THEN line END)"
    db.execute(
        f"""CREATE OR REPLACE TABLE rivals AS {
            _number_copies(_repeated(f"(SELECT *, {scope} AS scope FROM {lines})", "scope"))
        }"""
    )
    if not staged.has("line"):
        _count_possible_copies(reading, staged)
    db.execute(
        f"""CREATE TABLE {name} AS
        SELECT _id, repeats._id IS NOT NULL AS _repeat, is_copy AS _copy,
            superseded_at AS _superseded_at, reverses AS _reverses
        FROM (SELECT _id, true AS is_copy FROM rivals WHERE is_copy
            UNION ALL BY NAME ({_versions()})) FULL JOIN repeats USING (_id)"""
    )
    return name


def _count_possible_copies(reading: Reading, staged: Staged) -> None:
    """Without line numbers, rows that differ may be a claim's lines or its corrections."""
    rows, dollars = one_row(
        reading.db,
        """SELECT count(*), sum(amount) FROM (FROM rivals WHERE NOT is_copy AND amount > 0
        QUALIFY count(*) OVER (PARTITION BY scope, version, setting) > 1)""",
    )
    check = "different rows share a claim id and are all counted; map `line` or `version` if any"
    reading.ledger.add(staged.table.name, f"{WARNING}{check} replaces another", rows, dollars)


def _header_kinds(reading: Reading, staged: Staged) -> list[str]:
    """The claim types whose amounts are the header's, by the dataset's settings."""
    amounts = reading.dataset.amounts
    query = f"SELECT kind, count(*) FROM {_lines(staged)} GROUP BY ALL ORDER BY ALL"
    lines = dict(reading.db.execute(query).fetchall())
    levels = {kind: amounts.get(kind, amounts.get("*")) for kind in lines}
    if unsaid := {kind: lines[kind] for kind, level in levels.items() if level is None}:
        _refuse_header_pattern(reading, staged, unsaid)
    return [kind for kind, level in levels.items() if level == "header"]


def _refuse_header_pattern(reading: Reading, staged: Staged, lines: dict[str, int]) -> None:
    """Stop if most claims of a type show the pattern, or those with much of its money do."""
    strides = [1 + number // PATTERN_LINES for number in lines.values()]
    stride = f"{strides}[list_position({literals(lines)}, kind)]"
    reading.db.execute(
        f"""CREATE TABLE examined AS SELECT hash({_PAYMENT}) AS payment, kind, amount,
            if(line IS NULL, content, hash(line)) AS line
        FROM {_lines(staged)} WHERE hash(patient_id, claim_id) % {stride}::UBIGINT = 0"""
    )
    claims = f"""SELECT kind, count(DISTINCT line) AS lines,
            min(amount) = max(amount) AS is_even, sum(abs(amount)) AS paid
        FROM {_repeated("examined", "payment")} GROUP BY kind, payment"""
    suspects = reading.db.execute(
        f"""SELECT kind, count(*) FILTER (is_even) AS even, count(*) FROM ({claims})
        WHERE lines > 1 AND paid > 0 GROUP BY kind
        HAVING even > 0.5 * count(*) AND sum(lines) FILTER (is_even) >= 3
            OR even >= 10 AND sum(paid) FILTER (is_even AND lines > 2) > 0.3 * sum(paid)
        ORDER BY kind"""
    ).fetchall()
    reading.db.execute("DROP TABLE examined")
    if suspects:
        kind, even, total = suspects[0]
        raise HeaderAmounts(
            f"In {staged.table.name}, {even:,} of {total:,} {literal(kind)} claims with "
            "several lines have the same amount on each line. If that is the whole claim's "
            "payment, set dataset.amounts=header to count it once; if each line was paid that, "
            "dataset.amounts=line. Claim types can differ: "
            f"amounts: {{{kind}: header}} in the dataset's YAML.",
            [kind for kind, _, _ in suspects],
        )


def _number_copies(rows: str) -> str:
    """Equal rows count once, unless a reversal at the same time lies between them in one file."""
    same = "scope, line, content, amount"
    opposite = """count(*) FILTER (amount {}) OVER
        (PARTITION BY scope, line, known, abs(amount), _file)"""
    was_paid = """coalesce(known > min(known) FILTER (amount > 0) OVER
        (PARTITION BY scope, line, abs(amount)), false)::INTEGER"""
    return f"""SELECT *, nth > allowed OR row_number() OVER
            (PARTITION BY {same}, nth ORDER BY nth > allowed) > 1 AS is_copy,
            amount > 0 AND max(allowed) OVER (PARTITION BY {same}) > 1 AS is_reversed
        FROM (SELECT *, row_number() OVER (PARTITION BY {same}, _file) AS nth,
            CASE WHEN amount < 0 THEN greatest(1, {opposite.format("> 0")} + {was_paid})
                ELSE 1 + {opposite.format("< 0")} END AS allowed
            FROM {rows})"""


def _versions() -> str:
    """When each payment was replaced. A negative row is netted, and goes with what it adjusts."""
    rank = "({0}.paid_date, {0}.known, NOT {0}.is_reversed, {0}.amount, {0}.content)"
    same_line = "a.line = b.line AND a.setting IS NOT DISTINCT FROM b.setting"
    return f"""WITH kept AS (FROM rivals WHERE NOT is_copy),
        ends AS (
            SELECT a._id, min(b.known) AS superseded_at FROM kept a JOIN kept b USING (scope)
            WHERE a.amount >= 0 AND b.amount >= 0 AND (b.version > a.version OR
                b.version = a.version AND {same_line} AND {rank.format("b")} > {rank.format("a")})
            GROUP BY ALL)
        FROM ends UNION ALL BY NAME
        SELECT a._id, bool_or(b.amount = -a.amount) AS reverses,
            list(superseded_at ORDER BY b.amount <> -a.amount,
                (b.version, b.paid_date) >= (a.version, a.paid_date), b.version DESC,
                b.paid_date DESC, b.known DESC, b.is_reversed, b.amount DESC, b.content DESC
            )[any_value(a.nth)] AS superseded_at
        FROM kept a JOIN kept b USING (scope) LEFT JOIN ends ON ends._id = b._id
        WHERE a.amount < 0 AND b.amount >= 0 AND b.known <= a.known
            AND a.line IS NOT DISTINCT FROM b.line
        GROUP BY a._id"""
