"""Time the inputs of hospital choice on simulated visits, at the paper's size and at a tenth.

    python benchmarks/visits.py [--patients N] [--cache DIR]

The files are simulated and read first, so that only the visits and their indices are timed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

CLINRISK = [
    sys.executable,
    "-c",
    "import sys; from clinrisk_cli.main import main; sys.exit(main())",
]


def measure(patients: int, cache: Path, work: Path) -> tuple[float, int]:
    """The seconds and the peak megabytes of finding the visits and building their inputs."""
    data = [f"dataset.size={patients}", f"cache={cache}"]
    simulator = "dataset.simulator=clinrisk_cli.simulation.visits.write_visits"
    for command, words in {
        "check": ["dataset=simulated", simulator],
        "prepare": ["study=hospital_choice", "features=paper"],
    }.items():
        out = work / f"{command}_{patients}"
        subprocess.run(
            [*CLINRISK, command, *words, *data, f"out={out}"], check=True, capture_output=True
        )
    stages = json.loads((out / "manifest.json").read_text())["stages"]
    seconds = stages["examples"]["seconds"] + stages["inputs"]["seconds"]
    return seconds, stages["inputs"]["peak_memory_mb"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--patients", type=int, default=567_000)
    parser.add_argument("--cache", type=Path, metavar="DIR", help="reuse simulated files")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        sizes = options.patients // 10, options.patients
        results = [
            measure(size, options.cache or Path(work, "cache"), Path(work)) for size in sizes
        ]
    for size, (seconds, megabytes) in zip(sizes, results, strict=True):
        print(
            f"{size:9,} patients {seconds:6.1f} s {seconds / results[0][0]:5.1f}x {megabytes:6,} MB"
        )


if __name__ == "__main__":
    main()
