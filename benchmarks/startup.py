"""Time `--help` and a mistyped option against importing Hydra, which any Hydra program must do.

python benchmarks/startup.py [--repeats N]
"""

import argparse
import sys

from harness import CLINRISK, Goal, Rival, best, measure, show

CASES = {  # the arguments, and the exit status that they must give
    "--help": 0,
    "train --help": 0,
    "train study=medicaid_pmpm modle=gbm": 2,
    "train study=medicaid_pmpm model=gmb": 2,
    "train study=medicaid_pmpm model.learnin_rate=0.1": 2,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=5)
    repeats = range(parser.parse_args().repeats)
    for words, status in CASES.items():
        hydra = best([measure(sys.executable, "-c", "import hydra") for _ in repeats])
        ours = best([measure(*CLINRISK, *words.split(), status=status) for _ in repeats])
        show(f"`clinrisk {words}`", ours, [Rival("`import hydra`", hydra, Goal(1 / 3))])


if __name__ == "__main__":
    main()
