"""Trying out a user's code before a run begins. It checks what the code does, and never guesses from how it looks."""

import random
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from glt_env.engine.digest import digest

from ..algorithms.batch import Batch
from ..algorithms.lifetime import fresh_copy, spoken_for
from ..algorithms.state import LAYOUT, held_by, to_state
from ..config.agents import opponent_agents, own_opponents
from ..config.settings import SELF, Config
from ..networks.weights import Arrays, to_tensors
from ..parallel import hardware
from ..parallel.ranks import Ranks
from ..parallel.workers import WorkerGroup
from .method import BRANCH_OFF, Method
from .trainer import Trainer

TRIAL_GAMES = 8


def try_out(config: Config, method: Method, is_new: bool, opponents_may_vary: bool) -> Method:
    """Make a few tiny updates with copies of the code, so that a mistake in it leaves no folder behind.

    Args:
        opponents_may_vary: let an opponent keep state or draw its own random numbers, which harms only a resume.
    """
    pool = dict.fromkeys([SELF, *(() if config.imitate else own_opponents(config, method.agents))], 1.0)
    tiny = replace(config, games=TRIAL_GAMES, epochs=2, precision="float32", against=None, opponents=pool)
    with hardware.using(config.device), WorkerGroup(Ranks(), 1) as workers:
        tried, lost = _trial(tiny, method, workers, is_new)
        if lost and len(pool) > 1 and not _trial(replace(tiny, opponents=None), method, workers, is_new)[1]:
            if opponents_may_vary:
                return tried
            raise ValueError(
                f"a resume would not be exact, because an opponent ({', '.join(opponent_agents(tiny))}) keeps state, "
                f"or draws random numbers that its seed does not fix. {BRANCH_OFF}"
            )
    if lost:
        raise ValueError(
            f"a resume would not be exact, because a save loses {' or '.join(lost)}. Keep what training changes as "
            "plain data, in an attribute that the algorithm's start() makes, with no second name or view for it."
        )
    return tried


def _trial(config: Config, method: Method, workers: WorkerGroup, is_new: bool) -> tuple[Method, list[str]]:
    """Save, load into a fresh copy, and go on with each. Returns what it found out, and the state at fault, if any."""
    first, second = (
        replace(method, algorithm=fresh_copy(method.algorithm_object), loss=fresh_copy(method.loss)) for _ in range(2)
    )
    given, weights = first.contents(config), _paths_of_weights(first)
    trainer = Trainer(config, first, first.opponents(config), workers, is_new)
    try:
        thread_safe = _can_be_shared(trainer)
        save, at_the_save = _after_updates(trainer, 0), _attributes(trainer)
        straight = _after_updates(trainer, 1, 2)
        changed = _differing(given, first.contents(config))
        shared = _differing(given, second.contents(config))  # such as globals, which the copy has not touched
        resumed = Trainer(config, second, second.opponents(config), workers, is_new=False)
        resumed.load_state(save)
        not_loaded = _differing(at_the_save, _attributes(resumed))
        differing = _differing(straight, _after_updates(resumed, 1, 2))
    finally:
        trainer.model.load_state_dict(to_tensors(trainer.first_weights))  # a factory may hand out one module again

    constant = {path: piece for path, piece in given.items() if path not in changed}
    parameters = sum(weight.numel() for weight in trainer.model.parameters()) if method.network else None
    code = {path: piece for path, piece in constant.items() if not f"{path}.".startswith(weights)}
    tried = replace(method, parameters=parameters, thread_safe=thread_safe, digests=_digests(constant), code=code)
    if not differing or config.device != "cpu":  # a GPU's sums vary from call to call
        return tried, []
    own = [name for name in differing if name.startswith(("algorithm.", "loss."))]
    return tried, shared + not_loaded or own or ["some state outside your code's attributes"]


def _after_updates(trainer: Trainer, *updates: int) -> Arrays:
    for update in updates:
        trainer.update(update, 0.0, trainer.generator(f"torch {update}"))
    return trainer.state()


def _differing(first: Mapping[str, object], second: Mapping[str, object]) -> list[str]:
    """A saved number or text may hold the time of day, so it counts only through what is learnt with it."""
    counted = {name: value for name, value in first.items() if getattr(value, "ndim", 1) and LAYOUT not in name}
    return [name for name, value in counted.items() if digest(value) != digest(second.get(name))]


def _attributes(trainer: Trainer) -> dict[str, str]:
    """A digest of each. One that cannot be saved, such as an iterator, differs from its copy."""
    named = trainer.attributes()
    for module in trainer.model.modules() if trainer.method.network else ():
        named |= {f"network.{name}": value for name, value in vars(module).items() if name[0] != "_"}
    named.pop("network.training", None)
    return {name: digest(to_state({"value": value}) or [id(value)]) for name, value in named.items()}


def _paths_of_weights(method: Method) -> tuple[str, ...]:
    """The code may have been made with random weights. A save restores them, so a resume need not compare them."""
    return tuple(
        f"{owner}.{name}."
        for owner, code in (("algorithm", method.algorithm), ("loss", method.loss))
        for name, value in getattr(code, "__dict__", {}).items()
        if any(isinstance(part, Tensor | nn.Module) for part in held_by(value))
    )


def _digests(pieces: Mapping[str, str]) -> dict[str, str]:
    agents = [piece for path, piece in pieces.items() if path.startswith("opponent ")]
    code = [piece for path, piece in pieces.items() if not path.startswith("opponent ")]
    return {name: digest(part) for name, part in {"code": code, "agents": agents}.items() if part}


def _can_be_shared(trainer: Trainer) -> bool:
    """Threads cannot share code that draws random numbers, as dropout does, or writes to itself, as BatchNorm does."""
    held = [part for part in held_by(trainer.attributes()) if isinstance(part, nn.Module)]
    parts: list[object] = [*nn.ModuleList([trainer.model, *held]).modules(), trainer.algorithm, trainer.method.loss]
    _values = [dict(getattr(part, "__dict__", {})) for part in parts]  # so that no new value takes an old one's id
    with trainer.chance(trainer.generator("torch 0")):
        before = list(_traces(parts)), digest(trainer.algorithm_state())
        if (rollout := trainer.collect(0, 0.0)[0]) is not None:
            _require_all_trained(trainer, Batch(rollout, torch.arange(len(rollout), device=trainer.model.device), 0.0))
        left_no_trace = before == (list(_traces(parts)), digest(trainer.algorithm_state()))
    has_hooks = any(module._forward_hooks for module in trainer.model.modules())  # they keep an output aside
    return left_no_trace and not has_hooks and all(getattr(part, "thread_safe", True) for part in parts)


def _require_all_trained(trainer: Trainer, batch: Batch) -> None:
    """Weights that get a gradient and no step may be a teacher's, or may be meant to learn. Only their owner knows."""
    losses = [trainer.objective(batch, batch.output_of(trainer.model.train()))[0] for _ in range(2)]
    first, second = map(_leaves, losses)  # a weight is in both, and a tensor that the loss makes for itself is not
    for stray in (first.keys() & second.keys()) - spoken_for(trainer.algorithm) - set(map(id, trainer.parts.values())):
        raise ValueError(
            f"{trainer.objective.name} gives a gradient to weights that nothing trains, of shape "
            f"{tuple(first[stray].shape)}. To train them, make them in an algorithm's start(), or make the loss a "
            "module that holds them. To keep them as they are, use torch.no_grad() or requires_grad_(False)."
        )


def _leaves(loss: Tensor) -> dict[int, Tensor]:
    """The tensors that its gradient reaches, by their ids."""
    nodes, seen = [loss.grad_fn], set()
    for node in nodes:  # the list grows as it is read
        if node is not None and node not in seen:
            seen.add(node)
            nodes += [earlier for earlier, _ in node.next_functions]
    return {id(node.variable): node.variable for node in seen if hasattr(node, "variable")}


def _traces(parts: list[object]) -> Iterator[object]:
    """All that code which is safe to share among threads leaves as it was."""
    yield torch.get_rng_state().numpy().tobytes()
    yield digest(np.random.get_state()), random.getstate()
    for part in parts:
        for name, value in getattr(part, "__dict__", {}).items():
            if name != "training":
                yield name, id(value), len(value) if isinstance(value, list | dict | set) else None
        if isinstance(part, nn.Module):
            yield digest(list(part.buffers(recurse=False)))
