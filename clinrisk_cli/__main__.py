"""`python -m clinrisk_cli`."""

import sys

from clinrisk_cli.main import main

if __name__ == "__main__":
    sys.exit(main())
