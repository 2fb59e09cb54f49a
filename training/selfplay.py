"""`python -m training.selfplay`, which is also `glt train`."""

import sys

from .cli.main import run

if __name__ == "__main__":
    run("train", sys.argv[1:])
