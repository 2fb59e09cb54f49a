"""Saving and playing networks that were trained outside a run, or that are a user's own."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

import glt_env

from ..hooks import label_of, short_name

if TYPE_CHECKING:
    from torch import nn

NetworkFactory = Callable[["glt_env.BatchEnv"], "nn.Module"]


def save_policy(module: "nn.Module", path: str | os.PathLike[str], env: "glt_env.BatchEnv") -> None:
    """Write a network as a policy file for the table of `env`, which should be the one that it was made from.

    A `SuitNetwork` gives a file that plays without torch, in every command. Any other module with `forward` and `value`
    is stored too, and plays as `FILE:network=py:module:name` or through `load_policy`.
    """
    from .own import OwnModel
    from .standard import require_made_for, standard_model_of
    from .weights import to_arrays

    standard, label = standard_model_of(module), label_of(type(module))
    model = standard or OwnModel(env, module, short_name(label))
    options = {name: value for name, value in env.options.items() if name != "on_illegal"}
    labels = {"network": str(model.architecture["kind"]) if standard else label}
    file = glt_env.PolicyFile(to_arrays(model.state_dict()), options, model.architecture, labels=labels)
    if standard:
        require_made_for(standard, env)
    file.save(path)


def load_policy(
    path: str | os.PathLike[str], network: NetworkFactory, *, sample: bool = False, seed: int | None = None
) -> "glt_env.Policy":
    """An agent from a policy that was trained with a network of your own. The file holds the weights alone."""
    file = glt_env.PolicyFile.load(path)
    policy = glt_env.make_agent(file, glt_env.batch_env(1, **file.game_options), seed, network=network, sample=sample)
    assert isinstance(policy, glt_env.Policy)
    policy.name = str(file.path)
    return policy
