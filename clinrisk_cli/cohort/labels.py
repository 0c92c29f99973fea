"""From labels as text to a number or a class."""

import re
from collections import Counter

import numpy as np

from clinrisk_cli.errors import UserError

YES_NO = {"0": "0", "no": "0", "n": "0", "false": "0", "1": "1", "yes": "1", "y": "1", "true": "1"}
NEGATIVE = re.compile(
    r"(no|non|not|neither|neg|negative|normal|healthy|alive|survived|survivor|absent|control)(?![a-z])"
)
MOST_NUMBERED_CLASSES = 10  # whole numbers with more values than this are a quantity
MAX_CLASSES = 50


def encode_labels(labels: np.ndarray, kind: str = "classes") -> tuple[np.ndarray, tuple[str, ...]]:
    """`y` and its classes: numbers in order; of words, one like "none" or the commonest first."""
    texts = labels.tolist()
    counts = Counter(texts)
    numbers = {text: _number(YES_NO.get(text.lower(), text)) for text in counts}
    words = sorted(text for text, number in numbers.items() if np.isnan(number))
    values = {number for number in numbers.values() if not np.isnan(number)}
    few_whole = len(values) <= MOST_NUMBERED_CLASSES and all(v.is_integer() for v in values)
    if kind == "number" or (kind == "auto" and not few_whole):
        if words:
            raise UserError(
                f"The label '{words[0]}' is not a number. Correct it or leave it empty."
            )
        return np.array([numbers[text] for text in texts]), ()

    # Spellings of one class, such as "1.0" and "1" or "AHE" and "ahe", take the first one's name.
    keys = {text: text.lower() if words else numbers[text] for text in counts}
    names = {
        keys[text]: text if words else f"{numbers[text]:.15g}"
        for text in sorted(counts, reverse=True)
    }
    order = sorted(names)
    if words:
        sizes = {key: sum(n for text, n in counts.items() if keys[text] == key) for key in order}
        default = max(order, key=lambda k: (k == "none", bool(NEGATIVE.match(str(k))), sizes[k]))
        order.insert(0, order.pop(order.index(default)))
    if not 2 <= len(order) <= MAX_CLASSES:
        raise UserError(
            f"Every example has the label '{names[order[0]]}', so there is nothing to learn. "
            "Check the label or the outcome rule."
            if len(order) == 1
            else f"The label has {len(order):,} values, such as '{names[order[0]]}'. It must be "
            f"a number, or with target.kind=classes one of at most {MAX_CLASSES} classes."
        )
    position = {text: order.index(key) for text, key in keys.items()}
    return np.array([position[text] for text in texts]), tuple(names[key] for key in order)


def _number(text: str) -> float:
    try:
        return float(text) if np.isfinite(float(text)) else np.nan
    except ValueError:
        return np.nan
