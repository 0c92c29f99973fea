"""What the benchmarks share: running a contestant in a process of its own, and the table.

ours = measure(*CLINRISK, "prepare", ...)
python = peer_python("celer")
theirs = python and measure(python, PEERS / "celer_lasso.py", ...)
show("LASSO", ours, [Rival("celer", theirs, Goal(2), check="the same penalty")])
"""

import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

PEERS = Path(__file__).resolve().parent / "peers"
CLINRISK = (
    sys.executable,
    "-c",
    "import sys; from clinrisk_cli.main import main; sys.exit(main())",
)
SAMPLING = 0.1  # seconds between looks at the memory of a process and its children
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024
_OFFLINE = {"LITDATA_DISABLE_VERSION_CHECK": "1", "HF_HUB_OFFLINE": "1"}


class Cost(NamedTuple):
    seconds: float  # on the clock
    cpu_seconds: float
    megabytes: float  # the peak resident memory of the process and its children together
    output: str = ""  # what it printed


class Goal(NamedTuple):
    """The least that a rival's cost, divided by ours, should be: 1 / 3 for "within 3x"."""

    ratio: float
    of: str = "seconds"  # or "megabytes"


class Rival(NamedTuple):
    name: str
    cost: Cost | None  # None for a peer that is not installed
    goal: Goal | None = None
    check: str = ""  # how its result compares with ours, in words
    agrees: bool = True  # whether that comparison passed


def peer_python(peer: str) -> Path | None:
    """The Python of a peer's environment, if peers/install.sh has made it."""
    folder = Path(os.environ.get("CLINRISK_PEERS") or PEERS / ".envs", peer).absolute()
    return folder / "bin" / "python" if (folder / "installed").exists() else None


def measure(*command: object, env: dict[str, str] | None = None, status: int = 0) -> Cost:
    """Run `command`, which must end with `status`."""
    environment = os.environ | _OFFLINE | (env or {})
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    words, ended, samples = [*map(str, command)], threading.Event(), [0]
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=out, stderr=errors, env=environment)
        watcher = threading.Thread(target=_watch, args=(process.pid, ended, samples), daemon=True)
        watcher.start()
        _, code, used = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        ended.set()
        process.returncode = os.waitstatus_to_exitcode(code)
        out.seek(0)
        errors.seek(0)
        if process.returncode != status:
            sys.exit(f"{words} ended with status {process.returncode}:\n{errors.read()[-4000:]}")
        # The kernel's own peak misses no spike, but starts from that of the process that forked.
        if used.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
            samples.append(used.ru_maxrss * _MAXRSS_UNIT)
        return Cost(seconds, used.ru_utime + used.ru_stime, max(samples) / 1e6, out.read())


def _watch(pid: int, ended: threading.Event, samples: list[int]) -> None:
    pause = SAMPLING / 50  # at first, or a short process would go unseen
    while not ended.wait(pause):
        pause = min(1.3 * pause, SAMPLING)
        with suppress(psutil.Error):  # one of them has just ended
            root = psutil.Process(pid)
            samples.append(sum(p.memory_info().rss for p in [root, *root.children(recursive=True)]))


def best(costs: Sequence[Cost]) -> Cost:
    """The quickest of repeated runs, which is the least disturbed one."""
    return min(costs, key=lambda cost: cost.seconds)


def show(title: str, ours: Cost, rivals: Sequence[Rival]) -> None:
    """Print a Markdown table, and end with an error if a rival's result fails its check."""
    limit = os.environ.get("OMP_NUM_THREADS")
    print(f"### {title}{f' (held to OMP_NUM_THREADS={limit})' if limit else ''}\n")
    print("| | Seconds | CPU seconds | Peak MB | Time / ours | Memory / ours | Goal | Result |")
    print("|---|--:|--:|--:|--:|--:|---|---|")
    for name, cost, goal, check, agrees in [Rival("clinrisk", ours), *rivals]:
        if cost is None:
            cells = [*[""] * 6, "skipped: not installed (see benchmarks/peers/install.sh)"]
        else:
            cells = [f"{cost.seconds:.2f}", f"{cost.cpu_seconds:.2f}", f"{cost.megabytes:,.0f}"]
            cells += [f"{_ratio(cost, ours, of):.2f}" for of in ("seconds", "megabytes")]
            cells += [_verdict(goal, cost, ours), check if agrees else f"FAILED: {check}"]
        print(f"| {name} | {' | '.join(cells)} |")
    print(flush=True)
    if failed := [rival.name for rival in rivals if rival.cost and not rival.agrees]:
        sys.exit(f"The result check failed for {', '.join(failed)}.")


def _ratio(cost: Cost, ours: Cost, of: str) -> float:
    return getattr(cost, of) / getattr(ours, of)


def _verdict(goal: Goal | None, cost: Cost, ours: Cost) -> str:
    if goal is None:
        return ""
    what = {"seconds": "time", "megabytes": "memory"}[goal.of]
    met = _ratio(cost, ours, goal.of) >= goal.ratio
    return f"{what} at least {goal.ratio:.3g}: {'met' if met else 'missed'}"
