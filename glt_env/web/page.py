"""What the replay and the table share: a page as one file, and a table and a scene as its script reads them."""

import json
from importlib.resources import files
from string import Template
from typing import TypeAlias

from ..display.names import faces
from ..display.scene import Scene
from ..display.words import goal, labels, rules_of
from ..games.table import Table

Json: TypeAlias = dict[str, object]


def page(name: str, title: str, data: Json, *scripts: str) -> str:
    """The markup of that name in `pages/`, with its style, its scripts, the cards' own two, and the data inside it."""
    return Template(_read("page.html")).substitute(
        title=title,
        body=_read(f"{name}.html"),
        style=_read("cards.css") + _read(f"{name}.css"),
        script="".join(_read(f"{script}.js") for script in ("cards", name, *scripts)),
        # With no "<" in it, no name can close the script element that holds the data.
        data=json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
    )


def table_json(table: Table) -> Json:
    appearance = table.description.appearance
    return {
        "title": table.description.title,
        "rules": rules_of(table),
        "goal": goal(table),
        "players": table.num_players,
        "handSize": table.setup.hand_size,
        "pileLabel": appearance.pile_label,
        "suits": [{"name": suit.name, "shape": suit.shape, "colour": suit.colour} for suit in appearance.suits],
        "cards": [face._asdict() for face in faces(table)],
        "actions": table.action_names,
        "labels": labels(table),
    }


def scene_json(scene: Scene) -> Json:
    board = scene.board
    return vars(scene) | {
        "contract": scene.contract.name,
        "calls": scene.contract.calls,
        "seats": [seat._asdict() for seat in scene.seats],
        "sides": [side._asdict() for side in scene.sides],
        "tricks": [trick._asdict() for trick in scene.tricks],
        "board": board and board._asdict() | {"rows": [row._asdict() for row in board.rows]},
    }


def _read(name: str) -> str:
    return files(__package__).joinpath("pages", name).read_text(encoding="utf-8")
