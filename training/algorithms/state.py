"""An algorithm's attributes as named tensors and back, with nothing pickled.

Tensors, arrays and modules are stored under their attributes' names. One more entry holds, as JSON, a node for each
attribute: a number or text stands for itself, and anything else is a list that starts with its kind.
"""

import copy
import inspect
import json
import os
import random
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Iterator, Mapping, MutableMapping, MutableSequence, Sequence
from contextlib import suppress
from enum import Enum
from functools import partial
from itertools import chain, repeat
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from glt_env.engine.digest import is_users

LAYOUT = "#layout"
_SEQUENCES: dict[str, Any] = {kind.__name__: kind for kind in (list, tuple, set, frozenset, deque, bytes)}
_MAPPINGS: dict[str, Any] = {kind.__name__: kind for kind in (dict, OrderedDict, Counter, defaultdict)}
_FACTORIES = {kind.__name__: kind for kind in (int, float, list, set, dict)}
_CONSTANTS = (type, partial, os.PathLike, range, slice, torch.dtype, torch.device, np.dtype)


class CannotSave(ValueError):
    pass


class _Saved(NamedTuple):
    state: Mapping[str, Tensor]
    models: Mapping[str, nn.Module]
    """One of each class, to copy."""
    device: torch.device | str
    """Of whatever was not on the CPU."""


def to_state(attributes: Mapping[str, object]) -> dict[str, Tensor]:
    """It leaves out any attribute that cannot be saved."""
    state: dict[str, Tensor] = {}
    layout = {}
    for name, value in attributes.items():
        tensors: dict[str, Tensor] = {}
        try:
            layout[name] = _packed(value, name, tensors)
        except (CannotSave, RecursionError):
            continue
        is_number = isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**63)
        state |= tensors | ({name: torch.from_numpy(np.array(value))} if is_number else {})
    text = torch.frombuffer(bytearray(json.dumps(layout).encode()), dtype=torch.uint8)
    return state | ({LAYOUT: text} if layout else {})


def from_state(
    state: Mapping[str, Tensor], attributes: Mapping[str, object], device: torch.device | str = "cpu"
) -> dict[str, object]:
    """The saved attributes. Modules, weights and containers that `attributes` holds too are restored in place."""
    layout = json.loads(state[LAYOUT].numpy().tobytes()) if LAYOUT in state else {}
    for name in {key.partition(".")[0] for key in state} - {LAYOUT, *layout}:  # of version 2, or a subclass's own
        value = attributes.get(name)
        if not isinstance(value, int | float | np.number | np.ndarray | Tensor | nn.Module):
            raise ValueError(f"the save has the attribute {name!r}, so start() must make it, with the same type")
        layout[name] = state[name].item() if isinstance(value, int | float) else _packed(value, name, {})
    models = {type(part).__name__: part for part in held_by(list(attributes.values())) if isinstance(part, nn.Module)}
    modules_first = sorted(layout, key=lambda name: not isinstance(attributes.get(name), nn.Module))
    found, saved = {}, _Saved(state, models, device)
    for name in modules_first:
        with suppress(CannotSave):
            found[name] = _unpacked(layout[name], name, attributes.get(name), saved)
    return {name: found[name] for name in layout if name in found}


def held_by(value: object) -> Iterator[object]:
    """The value, or whatever it holds at any depth if it is an ordinary container."""
    stack, seen = [value], set()
    while stack:
        if not isinstance(top := stack.pop(), dict | list | tuple | set | deque):
            yield top
        elif id(top) not in seen:
            seen.add(id(top))
            stack += reversed([*(top.values() if isinstance(top, dict) else top)])


def _packed(value: Any, key: str, tensors: dict[str, Tensor]) -> object:
    kind = type(value).__name__
    if isinstance(value, Tensor):
        tensors[key] = value
        return ["tensor", str(value.dtype).removeprefix("torch."), value.is_cpu]
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        tensors[key] = torch.from_numpy(np.array(value))
        return ["array", isinstance(value, np.ndarray)]
    if isinstance(value, Enum):
        return ["enum", _packed(value.value, key, tensors)]
    if isinstance(value, _CONSTANTS) or inspect.isroutine(value) or inspect.ismodule(value):
        return ["code"]
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, nn.Module):
        tensors |= value.state_dict(prefix=f"{key}.")
        return ["module", kind]
    if (accessors := _accessors(value)) is not None:
        return ["object", _packed(accessors[0](), key, tensors)]
    if isinstance(value, Mapping):
        factory = getattr(getattr(value, "default_factory", None), "__name__", None)
        pairs = [
            [_packed(part, f"{key}.{i}.{j}", tensors) for j, part in enumerate(pair)]
            for i, pair in enumerate(value.items())
        ]
        return ["mapping", kind, factory, pairs]
    if isinstance(value, MutableSequence | tuple | set | frozenset | bytes):
        detail = getattr(value, "_fields", getattr(value, "maxlen", None))
        return ["sequence", kind, detail, [_packed(part, f"{key}.{i}", tensors) for i, part in enumerate(value)]]
    if hasattr(value, "__dict__") and (is_users(type(value).__module__) or isinstance(value, SimpleNamespace)):
        return ["attributes", kind, _packed(vars(value), key, tensors)]
    raise CannotSave


def _unpacked(node: Any, key: str, now: Any, source: _Saved) -> Any:
    """`now` is what stands in the value's place, if anything. A module with none is copied from one of its class."""
    inner, (state, models, device) = partial(_unpacked, source=source), source
    match node:
        case ["tensor", *_] if isinstance(now, Tensor) and now.requires_grad and now.is_leaf:
            now.detach().copy_(state[key])
            return now
        case ["tensor", dtype, is_cpu]:
            saved = state[key].to("cpu" if is_cpu else device, getattr(torch, dtype), copy=True)
            # One that is right already may be a view of a module's weights, and must stay so.
            is_alike = isinstance(now, Tensor) and (now.dtype, now.device) == (saved.dtype, saved.device)
            return now if is_alike and now.equal(saved) else saved
        case ["array", is_array]:
            return state[key].numpy().copy() if is_array else state[key].numpy()[()]
        case ["enum", saved] if isinstance(now, Enum):
            return type(now)(inner(saved, key, now.value))
        case ["code", *_] if now is not None:
            return now
        case ["module", kind] if type(now).__name__ == kind or kind in models:
            module = now if type(now).__name__ == kind else copy.deepcopy(models[kind])
            module.load_state_dict({name: state[f"{key}.{name}"] for name in module.state_dict()})
            return module
        case ["object", saved] if (accessors := _accessors(now)) is not None:
            accessors[1](inner(saved, key, copy.deepcopy(accessors[0]())))
            return now
        case ["attributes", kind, saved]:
            if type(now).__name__ != kind:  # a file cannot say which class to make
                raise CannotSave
            inner(saved, key, vars(now))
            return now
        case ["mapping", kind, factory, pairs]:
            old = dict(now) if isinstance(now, Mapping) else {}
            old_names = chain(old, repeat(None))
            names = [inner(name, f"{key}.{i}.0", next(old_names)) for i, (name, _) in enumerate(pairs)]
            found = {name: inner(pairs[i][1], f"{key}.{i}.1", old.get(name)) for i, name in enumerate(names)}
            if type(now).__name__ != kind and kind in _MAPPINGS and factory in (None, *_FACTORIES):
                now = _MAPPINGS[kind](*([_FACTORIES[factory]] if factory else []))
            if isinstance(now, MutableMapping):
                now.clear()
                now.update(found)
            if isinstance(now, Mapping):
                return now
        case ["sequence", kind, detail, nodes]:
            olds = chain(now if isinstance(now, Sequence) else (), repeat(None))
            parts = [inner(part, f"{key}.{i}", old) for i, (part, old) in enumerate(zip(nodes, olds, strict=False))]
            if isinstance(detail, list):
                return (type(now) if type(now).__name__ == kind else namedtuple(kind, detail))(*parts)
            if type(now).__name__ == kind and isinstance(now, MutableSequence):
                now.clear()
                now.extend(parts)
                return now
            return deque(parts, detail) if kind == "deque" else _SEQUENCES.get(kind, list)(parts)
        case None | int() | float() | str():
            return node
    raise ValueError(f"the save has the attribute {key!r}, so start() must make it, with the same type")


def _accessors(value: Any) -> tuple[Any, Any] | None:
    """How to read and to set the state of an optimiser, a schedule or a random generator."""
    if hasattr(value, "state_dict") and hasattr(value, "load_state_dict"):
        return value.state_dict, value.load_state_dict
    if isinstance(value, torch.Generator | np.random.RandomState):
        return value.get_state, value.set_state
    if isinstance(value, random.Random):
        return value.getstate, value.setstate
    if isinstance(value, np.random.Generator):
        return partial(getattr, value.bit_generator, "state"), partial(setattr, value.bit_generator, "state")
    return None
