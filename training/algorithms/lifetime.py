"""Starting an algorithm for a run: the weights that it adds, and forgetting what an earlier run has left in it."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import TypeVar

import torch
from torch import Tensor, nn

from glt_env.engine.digest import digest

from .algorithm import Algorithm, own_attributes
from .state import held_by

T = TypeVar("T")


def start(algorithm: Algorithm, loss: object) -> dict[str, Tensor]:
    """Call its `start`. Returns the weights for the trainer to train: those that this made, and a loss's own."""
    older, marked = list(own_weights(algorithm).values()), (vars(algorithm.model), vars(algorithm.network))
    for attributes in marked:
        attributes["_is_the_policy"] = True  # a copy keeps the mark
    device = next(algorithm.model.parameters()).device
    with nullcontext() if device.type == "cpu" else device:  # new tensors are made there
        algorithm.start()
    for attributes in marked:
        del attributes["_is_the_policy"]
    for part in held_by([own_attributes(algorithm), loss]):
        if isinstance(part, nn.Module) and any(held.device != device for held in [*part.parameters(), *part.buffers()]):
            part.to(device)
    return {name: weight for name, weight in own_weights(algorithm, loss).items() if id(weight) not in map(id, older)}


def own_weights(algorithm: Algorithm, loss: object = None) -> dict[str, Tensor]:
    """All that could be trained, by their names in a save."""
    found: dict[str, Tensor] = {}
    for name, value in [*own_attributes(algorithm).items(), ("the loss", loss)]:
        for part in held_by(value):
            for weight in part.parameters() if isinstance(part, nn.Module) else [part]:
                if isinstance(weight, Tensor) and weight.requires_grad and weight.is_leaf:
                    found[f"{name}.{len(found)}"] = weight
    taken = spoken_for(algorithm)
    once = {id(weight): name for name, weight in found.items() if id(weight) not in taken}
    return {name: found[name] for name in once.values()}


def spoken_for(algorithm: Algorithm) -> set[int]:
    """The ids of the weights of the run's network, of copies of it, and of those that have their own optimiser."""
    weights: list[Tensor] = list(algorithm.model.parameters())
    for part in held_by(own_attributes(algorithm)):
        if isinstance(part, torch.optim.Optimizer):
            weights += [weight for group in part.param_groups for weight in group["params"]]
        for module in part.modules() if isinstance(part, nn.Module) else ():
            weights += module.parameters() if "_is_the_policy" in vars(module) else ()
    return set(map(id, weights))


def fresh_copy(value: T, is_attribute: bool = False) -> T:
    """A deep copy, but for any attribute that has none, such as a lock or an open file."""
    with suppress(Exception):
        return copy.deepcopy(value)
    if is_attribute:
        return value
    twin = copy.copy(value)
    vars(twin).update({name: fresh_copy(part, True) for name, part in vars(value).items()})
    return twin


def as_given(algorithm: Algorithm) -> Algorithm:
    """A shallow copy, in which whatever is still as an earlier run left it is as it was before that run."""
    plain = copy.copy(algorithm)
    plain.__dict__ = own_attributes(algorithm)
    for name, (left, given) in getattr(algorithm, "_changes", {}).items():
        if name in vars(plain) and digest(vars(plain)[name]) == left:
            if given:
                setattr(plain, name, *given)
            else:
                delattr(plain, name)
    return plain


@contextmanager
def lent_to_a_run(algorithm: object) -> Iterator[None]:
    """The run trains the user's own object, so that they can read it afterwards, and notes what it changed."""
    if not isinstance(algorithm, Algorithm):
        yield
        return
    algorithm.__dict__ = vars(as_given(algorithm))
    given = vars(fresh_copy(algorithm))
    try:
        yield
    finally:
        left = {name: digest(value) for name, value in own_attributes(algorithm).items()}
        vars(algorithm)["_changes"] = {
            name: (left[name], [given[name]] if name in given else [])
            for name in left
            if name not in given or digest(given[name]) != left[name]
        }
