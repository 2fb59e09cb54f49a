"""Starting an algorithm for a run: the weights that it adds, and what an earlier run has left in it."""

import copy
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..config.settings import Config
from ..fingerprints import fingerprint
from ..networks.model import Model
from .algorithm import Algorithm, own_attributes
from .state import held_by

_MISSING = object()


class Change(NamedTuple):
    """What a run did to one attribute."""

    given: object
    left: object
    started_as: str
    left_as: str


def start(
    algorithm: Algorithm, config: Config, model: Model, network: nn.Module
) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """Call its `start`, and return the weights that this made for the trainer to train, and those it had before."""
    algorithm.config, algorithm.model, algorithm.network = config, model, network
    older = list(own_weights(algorithm).values())
    vars(model)["_is_the_policy"] = vars(network)["_is_the_policy"] = True  # a copy keeps the mark
    try:
        algorithm.start()
    finally:
        del vars(model)["_is_the_policy"], vars(network)["_is_the_policy"]
    weights, older_ids = own_weights(algorithm), set(map(id, older))
    made = {name: weight for name, weight in weights.items() if id(weight) not in older_ids}
    return made, {name: weight for name, weight in weights.items() if name not in made}


@contextmanager
def noting_changes(algorithm: Algorithm, given: dict[str, object]) -> Iterator[None]:
    """Around the training of an algorithm that has started. `given` has its attributes from before `start`."""
    started = {name: fingerprint(value) for name, value in own_attributes(algorithm).items()}
    for name, earlier in getattr(algorithm, "_changes", {}).items():
        if given.get(name) is earlier.left:
            given = given | {name: earlier.given}
        if started.get(name) == earlier.left_as:  # as at a resume
            started[name] = earlier.started_as
    try:
        yield
    finally:
        vars(algorithm)["_changes"] = {
            name: Change(given.get(name, _MISSING), value, started.get(name, ""), fingerprint(value))
            for name, value in own_attributes(algorithm).items()
        }


def as_given(algorithm: Algorithm) -> Algorithm:
    """A copy without the attributes that an earlier run made, so that it is labelled the same in each run."""
    attributes, plain = own_attributes(algorithm), copy.copy(algorithm)
    for name, change in getattr(algorithm, "_changes", {}).items():
        if attributes.get(name) is change.left:
            attributes[name] = change.given
    plain.__dict__ = {name: value for name, value in attributes.items() if value is not _MISSING}
    return plain


def require_fresh(algorithm: Algorithm) -> None:
    """Refuse an algorithm that has started, and still holds what an earlier run made of an attribute."""
    for name, change in getattr(algorithm, "_changes", {}).items():
        value = getattr(algorithm, name, None)
        if change.started_as != change.left_as and (now := fingerprint(value)) != change.started_as:
            is_partly_reset = value is change.left and isinstance(value, list | dict | set | deque)
            if now == change.left_as or is_partly_reset:
                raise ValueError(
                    f"an earlier run changed its attribute {name!r}, and start() does not make that again. "
                    "Make it in start(), or give each run a new algorithm."
                )


def own_weights(algorithm: Algorithm) -> dict[str, Tensor]:
    """All that could be trained, but for the run's network, copies of it, and weights that have an optimiser."""
    attributes = own_attributes(algorithm)
    optimisers = [part for part in held_by(attributes) if isinstance(part, torch.optim.Optimizer)]
    taken = [weight for optimiser in optimisers for group in optimiser.param_groups for weight in group["params"]]
    taken += algorithm.model.parameters()
    found: dict[str, Tensor] = {}
    for name, value in attributes.items():
        for part in held_by(value):
            for module in part.modules() if isinstance(part, nn.Module) else ():
                taken += module.parameters() if "_is_the_policy" in vars(module) else ()
            for weight in part.parameters() if isinstance(part, nn.Module) else [part]:
                if isinstance(weight, Tensor) and weight.requires_grad and weight.is_leaf:
                    found[f"{name}.{len(found)}"] = weight
    taken_ids = set(map(id, taken))
    once = {id(weight): name for name, weight in found.items() if id(weight) not in taken_ids}
    return {name: found[name] for name in once.values()}
