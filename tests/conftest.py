import os

import pytest

# The tests run two at a time, so more threads in each would only wait for one another.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # where a test asks for more, they must not spin


@pytest.fixture(scope="session")
def small_run(tmp_path_factory):
    """A finished three-player run. Copy it before changing it."""
    from tests.trainer.helpers import small_config
    from training import train

    return train(small_config(out=tmp_path_factory.mktemp("small run")), progress=False)
