"""`python -m training.selfplay`, which is also `glt train`."""

import sys

from .cli.main import launch

if __name__ == "__main__":
    launch("train", sys.argv[1:])
