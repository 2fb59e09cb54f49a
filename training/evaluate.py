"""`python -m training.evaluate`, which is also `glt evaluate`."""

import sys

from .cli.main import run

if __name__ == "__main__":
    run("evaluate", sys.argv[1:])
