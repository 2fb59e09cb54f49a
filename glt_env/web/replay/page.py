"""Puts the markup, the style, the script and a game's frames into one file."""

import json
from collections.abc import Sequence
from importlib.resources import files
from string import Template

from ...agents.base import Agent
from ...agents.factory import AgentLike
from ...agents.search.base import SearchAgent
from ...display.names import faces
from ...display.words import rules_text
from ...records.analysis.games import search_agent
from ...records.record import GameRecord, checked_record, positions_of, table_for
from .frames import frames
from .notes import GivesProbabilities, move_notes


def replay_html(
    record: GameRecord, policies: Agent | Sequence[Agent | None] | None = None, *, search: AgentLike | None = None
) -> str:
    """A self-contained web page that steps through the game. The names in the record are shown, and never loaded.

    Args:
        record: the game, finished or not.
        policies: whose probabilities to show at each move: one policy from `make_agent` for every seat, or a list with
            a policy or None for each. A search agent in a policy's place acts as `search` for that seat.
        search: a search agent, such as "expert" or "pimc". The page then shows each card's value and marks the
            mistakes, as `analyse` finds them. In one seat's view it can also show where the unseen cards probably
            lie, if the other players play like their `policies`.
    """
    table = table_for(checked_record(record).options)
    seated = list(policies) if isinstance(policies, list | tuple) else [policies] * table.num_players
    if len(seated) != table.num_players:
        raise ValueError(f"give one policy, or one for each of the {table.num_players} players, not {len(seated)}")
    for agent in seated:
        if not isinstance(agent, GivesProbabilities | SearchAgent | None):
            raise ValueError(f"{getattr(agent, 'name', agent)!r} is not a policy: it has no probabilities to show")
    common_searcher = None if search is None else search_agent(search, table)
    searchers = [agent if isinstance(agent, SearchAgent) else common_searcher for agent in seated]
    shown_policies = [agent if isinstance(agent, GivesProbabilities) else None for agent in seated]

    positions, appearance = positions_of(record), table.description.appearance
    game = {
        "title": table.description.title,
        "agents": record.agents,
        "policies": [policy and str(getattr(policy, "name", "the policy")) for policy in shown_policies],
        "searchers": [searcher and searcher.name for searcher in searchers],
        "rules": rules_text(table),
        "pileLabel": appearance.pile_label,
        "suits": [{"name": suit.name, "shape": suit.shape, "colour": suit.colour} for suit in appearance.suits],
        "cards": [face._asdict() for face in faces(table)],
        "frames": frames(record, positions, move_notes(record, positions, shown_policies, searchers)),
    }
    # With no "<" in it, no name can close the script element that holds the data.
    data = json.dumps(game, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    return Template(_asset("replay.html")).substitute(style=_asset("replay.css"), script=_asset("replay.js"), data=data)


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
