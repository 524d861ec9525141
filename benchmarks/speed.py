"""`python benchmarks/speed.py DATA ...` is `python -m benchmarks speed table DATA ...`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # Python looks for a script's imports in the script's folder, and the package is one above.
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    from benchmarks.parts import run

    run(["speed", "table", *sys.argv[1:]])
