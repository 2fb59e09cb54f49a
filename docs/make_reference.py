"""Rewrite reference.md from the code. Run it after changing a public name, its docstring, or an observation field."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from types import ModuleType

import glt_env
import training
from glt_env.engine.layout import Layout
from glt_env.games.registry import BUILT_IN_NAMES, find_game
from glt_env.games.table import Table
from glt_env.games.views import OBSERVATION_VERSION

PAGE = Path(__file__).with_name("reference.md")
INTRODUCTION = """\
# Reference

These are all the public names. They keep working from release to release, and everything else is internal.
The [observation fields](#observation-fields) come last. `docs/make_reference.py` makes this page from the code.
"""
FIELDS_INTRODUCTION = """\
## Observation fields

These are for each game's default options. [The observation](observation.md) explains their words.
"""
CONSTANTS = {
    "AGENT_NAMES": "The names of the built-in agents.",
    "AgentLike": "The type of anything that `make_agent` takes.",
    "__version__": "The release, as text.",
}
PACKAGES = (glt_env, training)
LONGEST_SIGNATURE = 116
INTERNAL_FROM_HERE = "# The package's internal interface"


def current_page() -> str:
    names = [part for package in PACKAGES for part in _package(package)]
    games = [[Table(name, players) for players in find_game(name).table_sizes] for name in BUILT_IN_NAMES]
    return "\n".join([INTRODUCTION, *names, FIELDS_INTRODUCTION, *map(_fields, games)])


def _package(package: ModuleType) -> Iterator[str]:
    names = sorted(package.__all__, key=lambda name: (name.lower(), name))
    yield f"## {package.__name__}\n"
    yield " · ".join(f"[`{name}`](#{package.__name__}{name.lower()})" for name in names) + "\n"
    for name in names:
        value = getattr(package, name)
        yield f"### {package.__name__}.{name}\n"
        if name in CONSTANTS:
            yield CONSTANTS[name] + "\n"
        elif value.__name__ != name:
            yield f"Another name for `{value.__name__}`.\n"
        elif inspect.isclass(value):
            yield from _class(value)
        else:
            yield _code(name + _parameters(value))
            yield _prose(inspect.getdoc(value) or "")


def _class(cls: type) -> Iterator[str]:
    public = [getattr(package, name) for package in PACKAGES for name in package.__all__]
    public_bases = [base for base in cls.__mro__[1:] if base in public]
    yield _prose(inspect.cleandoc(cls.__doc__ or ""))
    if public_bases:
        yield f"It also has the members of `{public_bases[0].__name__}`.\n"
    members: dict[str, str] = {}
    for base in reversed(cls.__mro__):
        is_ours = base.__module__.partition(".")[0] in [package.__name__ for package in PACKAGES]
        if is_ours and not any(issubclass(other, base) for other in public_bases):
            members |= _members(base)
    if members:
        yield "".join(members.values())


def _members(cls: type) -> dict[str, str]:
    """A line for each public method or attribute that has a docstring, and for each field."""
    public_source, _, _ = inspect.getsource(cls).partition(INTERNAL_FROM_HERE)
    [definition] = ast.parse(textwrap.dedent(public_source)).body
    found = {}
    for node, following in pairwise([*ast.iter_child_nodes(definition), None]):
        if isinstance(node, ast.FunctionDef) and (text := ast.get_docstring(node)):
            is_method = callable(getattr(cls, node.name))
            found[node.name] = (node.name + _parameters(getattr(cls, node.name)) if is_method else node.name, text)
        elif isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
            has_text = isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant)
            found[node.target.id] = (node.target.id, ast.literal_eval(following.value) if has_text else "")  # type: ignore[union-attr]
    return {
        name: f"- `{title}`{': ' * bool(text)}{_member_prose(text)}\n"
        for name, (title, text) in found.items()
        if not name.startswith("_")
    }


def _parameters(function: object) -> str:
    signature = inspect.signature(function)  # type: ignore[arg-type]
    bare = [one.replace(annotation=one.empty) for one in signature.parameters.values() if one.name != "self"]
    return str(inspect.Signature(bare))


def _code(call: str) -> str:
    return "```\n" + textwrap.fill(call, LONGEST_SIGNATURE, subsequent_indent="    ") + "\n```\n"


def _prose(docstring: str) -> str:
    """Markdown from a docstring, whose Args and Raises become lists."""
    text = re.sub(r"^Args:\n", "", docstring, flags=re.MULTILINE)
    text = re.sub(r"^(Raises|Returns):\n", r"\1:\n\n", text, flags=re.MULTILINE)
    text = re.sub(r"^    ([*\w, ]+?): ", r"- `\1`: ", text, flags=re.MULTILINE)
    return _escaped(re.sub(r"^ {4,}", "  ", text, flags=re.MULTILINE)) + "\n"


def _member_prose(docstring: str) -> str:
    """One paragraph, with any arguments as a list inside it."""
    items = re.split(r"\n(?=- )", _prose(inspect.cleandoc(docstring)))
    return "\n  ".join(" ".join(item.split()) for item in items)


def _escaped(text: str) -> str:
    """Outside code, < would start an HTML tag."""
    return re.sub(r"(`[^`]*`)|<", lambda found: found[1] or "&lt;", text)


def _fields(tables: Sequence[Table]) -> str:
    """A column for each number of players."""
    first = tables[0]
    seen: list[list[str]] = []
    hidden: list[list[str]] = []
    for name, _, group, meaning in first.state.specs:
        shapes = [_shape(table.state, name) for table in tables]
        if set(shapes) != {"-"}:
            is_seen = any(name in table.observation.fields for table in tables)
            (seen if is_seen else hidden).append([f"`{name}`", group, *shapes, meaning])
    seen.append(["**Length**", "", *(f"**{table.observation.size:,}**" for table in tables), ""])
    hidden.append(["**Length**", "", *(f"**{table.state.size:,}**" for table in tables), "With the observation"])
    header = ["Field", "Group", *(f"{table.num_players} players" for table in tables), "Meaning"]
    return (
        f"### {first.description.title}\n\n"
        f"The fields of version {OBSERVATION_VERSION} in order, with their shapes:\n\n{_markdown(header, seen)}\n"
        f"The state adds:\n\n{_markdown(header, hidden)}"
    )


def _shape(layout: Layout, name: str) -> str:
    return "\N{MULTIPLICATION SIGN}".join(map(str, layout.fields[name].shape)) if name in layout.fields else "-"


def _markdown(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


if __name__ == "__main__":
    with glt_env.atomic_write(PAGE) as file:
        file.write(current_page().encode())
