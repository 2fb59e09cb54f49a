"""Run folders that take no training."""

from dataclasses import replace

import numpy as np

import glt_env


def noisy_ppo(seed, noise, steps=1000):
    """The shipped policy with its weights disturbed. The more noise, the worse it plays."""
    shipped, random = glt_env.PolicyFile.shipped(), np.random.default_rng(seed)
    weights = dict(sorted(shipped.weights.items()))  # a file's arrays are read in no fixed order
    for name, array in weights.items():
        if array.dtype.kind == "f":
            weights[name] = (array + noise * array.std() * random.normal(size=array.shape)).astype(array.dtype)
    return replace(shipped, weights=weights, steps=steps, path=None, sha256=None)


def make_run(folder, seed, noise, steps=1000, checkpoints=()):
    (folder / "checkpoints").mkdir(parents=True)
    noisy_ppo(seed, noise, steps).save(folder / "policy.safetensors")
    for kept in checkpoints:
        noisy_ppo(seed, noise * steps / kept, kept).save(folder / "checkpoints" / f"step-{kept:012d}.safetensors")
    return folder
