"""The text that names an agent, such as "pimc:worlds=256". Reading one imports nothing and opens no file."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Literal

from .user_code import UserCode

AGENT_NAMES: tuple[str, ...] = (
    "random",
    "heuristic",
    "pimc",
    "ismcts",
    "ppo",
    "expert",
    "ppo-v1",
    "resolve",
    "cfr",
    "ppo-v2",
)
"""The names of the built-in agents."""

AGENT_OPTIONS = ("policy", "opponents")
"""The options of built-in agents whose values are themselves specs."""

_PYTHON_PREFIX = "py:"
_FIRST_OPTION = re.compile(r":[\w-]+=")
_NEXT_OPTION = re.compile(r"(?:,\s*|:)(?=[\w-]+=)")


@dataclass(frozen=True)
class AgentSpec:
    """A parsed agent spec. `make_agent` takes one in place of the text, and `str()` gives the text back.

    Examples of specs are "ppo", "pimc:worlds=256", "runs/first:sample=true" and "py:my_bots:Greedy:depth=2".

    A count may be written as 2000, 2,000, 2e3 or 2k. An option of your own factory is read as its annotation says, if
    that is `int`, `float`, `str` or `Path`. A path may start with ~, hold commas, or look like a number.
    """

    kind: Literal["name", "python", "path"]
    """Whether it names a built-in agent, an object in an importable module, or a policy file or run folder."""
    target: str
    """The name, the whole of "py:module:name", or the path."""
    options: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The options as they were written. The agent decides which of them are numbers and which are paths."""

    @classmethod
    def parse(cls, text: "str | os.PathLike[str] | AgentSpec") -> "AgentSpec":
        """Read a spec. A `Path` is always a path, with no options.

        A path may itself look like options, as "sweep:lr=0.1,seed=2" does. The longest reading that exists on disk
        is taken, except that a built-in name comes before a folder of that name.
        """
        if isinstance(text, AgentSpec):
            return text
        if isinstance(text, os.PathLike):
            return cls("path", os.fspath(text))
        if not isinstance(text, str):
            raise ValueError(f"an agent spec is text, such as 'ppo' or 'runs/first', not {text!r}")
        end = _end_of_target(text)
        target, written = text[:end], text[end + 1 :]
        if target in AGENT_NAMES:
            return cls("name", target, _read_options(written, text, nested=AGENT_OPTIONS))
        if target.startswith(_PYTHON_PREFIX):
            _module_and_name(target)
            return cls("python", target, _read_options(written, text, nested=None))
        first_word = target.partition(":")[0]
        if first_word in AGENT_NAMES and not _exists(target):
            raise ValueError(f"options are written as {first_word}:option=value,option=value, not as {text!r}")
        return cls("path", target, _read_options(written, text, nested=()))

    def absolute(self) -> "AgentSpec":
        """The same agent from any working folder: every path is made absolute, those in its options too."""
        if self.kind == "path":
            return replace(self, target=os.path.abspath(os.path.expanduser(self.target)))
        options = dict(self.options)
        for name in AGENT_OPTIONS:
            if self.kind == "name" and name in options:
                options[name] = AgentSpec.parse(options[name]).absolute()._text(separator=":")
        return replace(self, options=options)

    def load(self) -> object:
        """Import the object that "py:module:name" names."""
        module, name = _module_and_name(self.target)
        try:
            with UserCode(self.target):
                found: object = import_module(module)
        except ImportError as error:
            failure = ValueError(f"cannot load {self.target}: {error}")
            if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
                raise failure from None
            failure.add_note(error.__notes__[-1])  # the module is there, and one of its own imports failed
            raise failure from error
        try:
            for attribute in name.split("."):
                found = getattr(found, attribute)
        except AttributeError as error:
            raise ValueError(f"cannot load {self.target}: {error}") from None
        return found

    def __str__(self) -> str:
        return self._text(separator=",")

    def _text(self, separator: str) -> str:
        target = self.target
        if self.kind == "path" and (target in AGENT_NAMES or target.startswith(_PYTHON_PREFIX)):
            target = os.path.join(os.curdir, target)
        options = separator.join(f"{name}={value}" for name, value in self.options.items())
        return f"{target}:{options}" if options else target


def spec_of(agent: object) -> AgentSpec | None:
    """None for an agent that was given as a Python object."""
    return AgentSpec.parse(agent) if isinstance(agent, str | os.PathLike | AgentSpec) else None


def _exists(path: str) -> bool:
    return os.path.exists(os.path.expanduser(path))


def _end_of_target(text: str) -> int:
    ends = [found.start() for found in _FIRST_OPTION.finditer(text)] + [len(text)]
    if text[: ends[0]] in AGENT_NAMES:
        return ends[0]
    return max((end for end in ends if _exists(text[:end])), default=ends[0])


def _read_options(written: str, spec: str, nested: tuple[str, ...] | None) -> dict[str, str]:
    """Split "a=1,b=2". A colon separates options too, except in the values of `nested`; None stands for all."""
    options: dict[str, str] = {}
    while written:
        name, _, rest = written.partition("=")
        name = name.replace("-", "_")
        if name in options:
            raise ValueError(f"the option {name} is given twice in {spec!r}; give it once")
        path_length = _length_of_path(rest)
        separators = [
            found
            for found in _NEXT_OPTION.finditer(rest, path_length)
            if found[0] != ":" or (nested is not None and name not in nested)
        ]
        options[name] = rest[: separators[0].start()] if separators else rest
        written = rest[separators[0].end() :] if separators else ""
    return options


def _length_of_path(text: str) -> int:
    """The length of the longest existing path that the text starts with, and that an option could follow."""
    ends = [found.start() for found in _NEXT_OPTION.finditer(text)] + [len(text)]
    return max((end for end in ends if _exists(text[:end])), default=0)


def _module_and_name(target: str) -> tuple[str, str]:
    module, _, name = target.removeprefix(_PYTHON_PREFIX).partition(":")
    words = f"{module}.{name}".split(".")
    if not target.startswith(_PYTHON_PREFIX) or not all(word.isidentifier() for word in words):
        raise ValueError(f"your own code is named as py:module:name, such as py:my_bots:greedy, not as {target!r}")
    return module, name
