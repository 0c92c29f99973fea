"""How far back a study's inputs reach."""

from clinrisk_cli.features.history import History

MONTH_HOURS = 730.5  # on average


def span_hours(history: History) -> float:
    period = history.design.period
    return history.steps * (period.hours or period.months * MONTH_HOURS)


def last_hours(hours: float) -> str:
    """In words: "last 12 hours", "last 3 days" or "last 12 months"."""
    for unit, size, least in (("month", MONTH_HOURS, 1), ("day", 24, 3)):
        if hours >= least * size and hours % size == 0:
            return f"last {unit}" if hours == size else f"last {hours / size:g} {unit}s"
    return f"last {hours:g} hours" if hours < 240 else f"last {hours / 24:.0f} days"
