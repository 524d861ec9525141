"""`python -m benchmarks GROUP PART ...`."""

import sys

from benchmarks.parts import run

if __name__ == "__main__":
    run(sys.argv[1:])
