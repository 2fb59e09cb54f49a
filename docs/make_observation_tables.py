"""Rewrite the tables in observation.md from the code. Run it after changing a field."""

from collections.abc import Sequence
from pathlib import Path

from glt_env import atomic_write
from glt_env.engine.layout import Layout
from glt_env.games.registry import find_game
from glt_env.games.table import Table
from glt_env.games.views import OBSERVATION_VERSION

PAGE = Path(__file__).with_name("observation.md")
MARKER = "<!-- docs/make_observation_tables.py writes the rest of this page. -->\n"


def current_page() -> str:
    prose, _ = PAGE.read_text(encoding="utf-8").split(MARKER)
    sections = [
        _section([Table(name, players) for players in find_game(name).table_sizes]) for name in ("glt", "greem")
    ]
    return prose + MARKER + "".join(sections)


def _section(tables: Sequence[Table]) -> str:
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
        f"\n## {first.description.title}\n\n"
        f"The fields of version {OBSERVATION_VERSION} in order, with their shapes:\n\n{_markdown(header, seen)}\n"
        f"The state adds:\n\n{_markdown(header, hidden)}"
    )


def _shape(layout: Layout, name: str) -> str:
    return "\N{MULTIPLICATION SIGN}".join(map(str, layout.fields[name].shape)) if name in layout.fields else "-"


def _markdown(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


if __name__ == "__main__":
    page = current_page()
    with atomic_write(PAGE) as file:
        file.write(page.encode())
