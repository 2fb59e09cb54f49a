"""`python -m training.evaluate`, which is also `glt evaluate`."""

import sys

from .cli.main import launch

if __name__ == "__main__":
    launch("evaluate", sys.argv[1:])
