"""Copies of an agent that share no memory, wherever in itself it keeps that."""

import copy
import io
import pickle
import random
import threading
from types import CellType, FunctionType, GeneratorType, MemberDescriptorType, ModuleType
from typing import Any, Generic, TypeVar

import numpy as np

from ..games.table import Table
from .base import Agent
from .custom import CustomAgent

AgentType = TypeVar("AgentType", bound=Agent)

_NO_MEMORY = (type, ModuleType, FunctionType, Table, threading.Event)
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)  # copies would have one luck in every game


class Copier(pickle.Pickler, Generic[AgentType]):
    """It goes through pickle, in memory, because `copy.deepcopy` cannot be told what to share."""

    def __init__(self, agent: AgentType) -> None:
        super().__init__(buffer := io.BytesIO())
        self._agent = agent
        self._own_methods = tuple(f"{kind.__qualname__}." for kind in type(agent).__mro__)
        self._shared: list[object] = []
        self.dump(_attributes(agent))
        self._pickled = buffer.getvalue()

    def copy(self) -> AgentType:
        twin, shared = copy.copy(self._agent), self._shared

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, index: int) -> object:
                return shared[index] if index >= 0 else twin

        for name, value in Unpickler(io.BytesIO(self._pickled)).load().items():
            object.__setattr__(twin, name, value)
        return twin

    def persistent_id(self, value: object) -> int | None:
        """A number for what is not copied."""
        if value is self._agent:
            return -1
        if isinstance(value, GeneratorType):
            raise ValueError(f"{self._agent.name} keeps a generator, which cannot be copied. Make it in begin_game.")
        if self._is_own_closure(value) or not _is_shared(value):
            return None
        self._shared.append(value)
        return len(self._shared) - 1

    def reducer_override(self, value: Any) -> Any:
        """A function that the agent made has variables of its own, or reaches the agent through them."""
        if isinstance(value, FunctionType):

            def rebuilt(defaults: Any, cells: Any) -> FunctionType:
                function = FunctionType(value.__code__, value.__globals__, value.__name__, defaults, cells)
                function.__kwdefaults__ = value.__kwdefaults__
                return function

            return rebuilt, (value.__defaults__, value.__closure__)
        if isinstance(value, CellType):
            return CellType, (), None if value == CellType() else [value.cell_contents], None, None, _fill
        return NotImplemented

    def _is_own_closure(self, value: object) -> bool:
        return isinstance(value, FunctionType) and value.__qualname__.startswith(self._own_methods)


def _attributes(agent: Agent) -> dict[str, object]:
    """Those of its classes too, since a list in a class's body would serve all its instances."""
    inherited = {name: value for kind in reversed(type(agent).__mro__) for name, value in vars(kind).items()}
    names = [
        name
        for name, value in inherited.items()
        if type(value) is MemberDescriptorType or not hasattr(value, "__get__")
    ]
    return {name: getattr(agent, name) for name in names if name[:2] != "__" and hasattr(agent, name)} | vars(agent)


def _is_shared(value: Any) -> bool:
    package, kind = type(value).__module__.partition(".")[0], type(value).__name__
    if isinstance(value, np.ndarray):
        return not value.flags.writeable
    if isinstance(value, Agent):
        return package == "glt_env" and not isinstance(value, CustomAgent)
    if package == "torch" and kind in ("Parameter", "Generator"):
        return not getattr(value, "requires_grad", False)
    if isinstance(value, _NO_MEMORY + _GENERATORS):
        return True
    try:
        return not isinstance(value, CellType) and isinstance(value.__reduce_ex__(4), str)
    except (TypeError, pickle.PicklingError):  # a lock, a file or a connection
        return True


def _fill(cell: CellType, contents: list[object]) -> None:
    [cell.cell_contents] = contents
