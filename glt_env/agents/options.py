"""Agents' options: checking them whenever they are assigned, and reading them from a spec's text."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

from .._checks import one_of, parse_count, whole_number

T = TypeVar("T")


class Option(Generic[T]):
    """An attribute that is checked on every assignment, so that changing it later is as safe as setting it first.

    `check` takes the agent, the attribute's name and the value.
    """

    def __init__(self, check: Callable[[Any, str, object], T]) -> None:
        self._check = check

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, agent: object, owner: type | None = None) -> T:
        try:
            value: T = vars(agent)[self._name]
        except (KeyError, TypeError):
            raise AttributeError(f"{self._name} is not set yet") from None
        return value

    def __set__(self, agent: object, value: T) -> None:
        vars(agent)[self._name] = self._check(agent, self._name, value)


def switch() -> Option[bool]:
    return Option(lambda agent, name, value: one_of(name, value, (False, True)))


def budget(most: int) -> Option[int]:
    return Option(lambda agent, name, value: whole_number(name, value, 1, most))


def typed_options(written: Mapping[str, str], make: Callable[..., object]) -> dict[str, object]:
    """Options from a spec's text, each read as the type that its parameter of `make` declares."""
    parameters = parameters_of(make)
    return {name: _read(name, text, _declared_types(parameters.get(name))) for name, text in written.items()}


def parameters_of(function: Callable[..., object]) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except (TypeError, ValueError):  # some built-in functions have no signature
        return {}


def _declared_types(parameter: inspect.Parameter | None) -> set[str]:
    """The names in a parameter's annotation, which may be a union and may be quoted."""
    if parameter is None or parameter.annotation is parameter.empty:
        return set()
    annotation = parameter.annotation
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    return {member.strip().rpartition(".")[2] for member in text.split("|")} - {"None"}


def _read(name: str, text: str, types: set[str]) -> object:
    if types == {"Path"}:
        return Path(text).expanduser()
    if types & {"str", "AgentLike"} and not types & {"int", "float", "bool"}:
        return text
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if types == {"int"}:
        try:
            return parse_count(text)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    if types and types <= {"int", "float"}:
        raise ValueError(f"{name} must be a plain number, such as 0.5 or 2e3, not {text!r}")
    return text
