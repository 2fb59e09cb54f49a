"""Puts the markup, the style, the script and a game's frames into one file."""

import json
from collections.abc import Sequence
from importlib.resources import files
from string import Template
from typing import Any

from ...display.names import faces
from ...display.words import rules_text
from ..record import GameRecord, checked_record, table_for
from .frames import frames


def replay_html(record: GameRecord, policies: Any | Sequence[Any] = None) -> str:
    """A self-contained page that steps through the game.

    Args:
        policies: whose probabilities to show at each move: one policy from `make_agent` for every seat, or a list with
            a policy or None for each. The names in the record are only ever shown, never loaded.
    """
    table = table_for(checked_record(record).options)
    seated = list(policies) if isinstance(policies, list | tuple) else [policies] * table.num_players
    if len(seated) != table.num_players:
        raise ValueError(f"there are {len(seated)} policies for {table.num_players} players")
    for policy in seated:
        if policy is not None and not hasattr(policy, "probabilities"):
            raise ValueError(f"{getattr(policy, 'name', policy)!r} is not a policy: it has no probabilities to show")
    look = table.description.look
    game = {
        "title": table.description.title,
        "agents": record.agents,
        "policies": [policy and str(getattr(policy, "name", "the policy")) for policy in seated],
        "rules": rules_text(table),
        "pileLabel": look.pile_label,
        "suits": [{"name": suit.name, "shape": suit.shape, "colour": suit.colour} for suit in look.suits],
        "cards": [face._asdict() for face in faces(table)],
        "frames": frames(record, seated),
    }
    # With no "<" in it, no name can close the script element that holds the data.
    data = json.dumps(game, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    return Template(_asset("replay.html")).substitute(style=_asset("replay.css"), script=_asset("replay.js"), data=data)


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
