"""`python -m mbformal`."""

import sys

from mbformal.cli import main

if __name__ == "__main__":
    sys.exit(main())
