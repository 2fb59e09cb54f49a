import pytest

import glt_env


@pytest.mark.parametrize(
    ("variables", "cores"),
    [
        ({}, 16),
        ({"OMP_NUM_THREADS": "1"}, 1),
        ({"OMP_NUM_THREADS": "4,2"}, 4),
        ({"OMP_NUM_THREADS": "64", "SLURM_CPUS_PER_TASK": ""}, 16),
        ({"OMP_NUM_THREADS": "8", "SLURM_CPUS_PER_TASK": "3"}, 3),
        ({"OMP_NUM_THREADS": "1", "LOCAL_WORLD_SIZE": "2"}, 8),
        ({"OMP_NUM_THREADS": "3", "LOCAL_WORLD_SIZE": "2"}, 3),
        ({"SLURM_CPUS_PER_TASK": "2", "LOCAL_WORLD_SIZE": "4"}, 1),
    ],
)
def test_the_default_threads_keep_to_what_the_cluster_gave(variables, cores, monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 16)
    for name in ("OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK", "LOCAL_WORLD_SIZE"):
        monkeypatch.setenv(name, variables.get(name, ""))
    assert glt_env.cpu_count() == cores
