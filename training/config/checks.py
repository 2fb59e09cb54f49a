"""Each setting's type and limits."""

import math
import numbers
import os
import typing
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import glt_env

from .defaults import TUNED
from .settings import Config

CHOICES = {"algorithm": tuple(TUNED), "optimiser": ("muon", "adam"), "precision": ("auto", "float32", "bfloat16")}
_HINTS = typing.get_type_hints(Config)


def checked(config: Config) -> Config:
    """The config with each setting checked on its own, and in its own type. Agents must be given as text."""
    config = Config(**{name: checked_setting(name, getattr(config, name)) for name in _HINTS})
    if config.steps is not None and config.minutes is not None:
        raise ValueError("give steps or minutes, not both")
    if config.against is not None and config.opponents is not None:
        raise ValueError("give against or opponents, not both; against=X is short for a pool of X alone")
    if (config.imitate is not None) != (config.algorithm == "imitation") or config.imitate == ():
        raise ValueError("imitate needs files or an agent, and goes with the algorithm imitation and no other")
    if config.anchor and config.init is None:
        raise ValueError("anchor keeps the policy near the one in init, so give init too")
    return config


def checked_setting(name: str, value: object) -> Any:
    """The value in its setting's own type, so that 1e5 and "100k" are whole numbers; or a ValueError."""
    kind, *alternatives = typing.get_args(_HINTS[name]) or (_HINTS[name],)
    if value is None and type(None) in alternatives:
        return None
    if name == "save_every" and isinstance(value, str) and value.strip().endswith("m"):
        raise ValueError(f"save_every counts steps, and {value!r} could be minutes. Write millions as {value.upper()}.")
    value = _checked(name, kind, [value] if name == "imitate" and isinstance(value, str | os.PathLike) else value)
    limits = Config.__dataclass_fields__[name].metadata.get("limits")
    if limits and not limits[0] <= value <= limits[1]:
        raise ValueError(f"{name} must be from {limits[0]:,} to {limits[1]:,}, not {value!r}")
    if name in CHOICES and value not in CHOICES[name]:
        raise ValueError(f"{name} must be one of {', '.join(CHOICES[name])}, not {value!r}")
    return value


def _checked(name: str, kind: object, value: Any) -> Any:
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        value = value.tolist()
    if isinstance(value, numbers.Real | Decimal) and not isinstance(value, int):
        value = int(value) if isinstance(value, numbers.Integral) else float(value)
    container = typing.get_origin(kind)
    if container is Mapping:
        return _rules(value) if name == "rules" else _shares(name, value)
    if container in (tuple, Sequence):
        if not isinstance(value, Sequence) or isinstance(value, str | bytes):
            raise ValueError(f"{name} must be a list, not {value!r}")
        entry_kind = int if int in typing.get_args(kind) else str
        return tuple(_checked(f"each entry of {name}", entry_kind, entry) for entry in value)
    if kind is bool and not isinstance(value, bool):
        raise ValueError(f"{name} must be true or false, not {value!r}")
    if kind is int:
        return _whole_number(name, value)
    if kind is float:
        return _number(name, value)
    return _text(name, value) if kind is str else value


def _whole_number(name: str, value: object) -> int:
    if isinstance(value, str):
        try:
            return glt_env.parse_count(value)
        except ValueError as error:
            raise ValueError(f"{name} must be a whole number: {error}") from None
    if isinstance(value, bool) or not (isinstance(value, int) or (isinstance(value, float) and value.is_integer())):
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    return int(value)


def _number(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e300:
        raise ValueError(f"{name} must be a number, not {value!r}")
    return float(value)


def _text(name: str, value: object) -> str:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str):
        raise ValueError(f"{name} must be text, not {value!r}")
    if any(letter < " " for letter in text):
        raise ValueError(f"{name} holds a control character: {text!r}. In a file, put a path in single quotes.")
    if not text:
        raise ValueError(f"{name} is empty")
    return text


def _rules(value: object) -> dict[str, Any]:
    """The game checks the names and the values, once it is known."""
    if not isinstance(value, Mapping):
        raise ValueError(
            f'rules must map the options of a game to their values, as in {{"hand_size": 5}}, not {value!r}'
        )
    rules = {_text("a name in rules", name).replace("-", "_"): _checked(name, object, value[name]) for name in value}
    if len(rules) < len(value):
        raise ValueError("rules sets an option twice; keep one of them")
    return {name: _whole_number(name, rule) if isinstance(rule, float) else rule for name, rule in rules.items()}


def _shares(name: str, value: object) -> dict[str, float]:
    if not isinstance(value, Mapping):
        raise ValueError(f'{name} must map agents to shares, as in {{"self": 0.7, "past": 0.3}}, not {value!r}')
    shares = {_text(f"an agent in {name}", key): _checked(f"the share of {key}", float, value[key]) for key in value}
    if min(shares.values(), default=0) < 0 or not math.fsum(shares.values()) > 0:
        raise ValueError(f"the shares of {name} cannot be negative, and one must be above zero")
    return shares
