"""How a contestant times its own work, whichever environment it runs in."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def stopwatch() -> Iterator[dict[str, Any]]:
    """Print one line of JSON: the time that the block took, and what it put in the dictionary."""
    found: dict[str, Any] = {}
    start, cpu_before = time.perf_counter(), time.process_time()
    yield found
    print(json.dumps(found | {"seconds": time.perf_counter() - start, "cpu_before": cpu_before}))
