"""What a server offers. A browser picks from this and nothing else, so it can never name a file or any code."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import Any

from ..agents.base import Agent
from ..agents.factory import AgentLike, agent_at, table_of_agents
from ..agents.policies.policy import Policy
from ..agents.search.base import refuse_an_oracle
from ..agents.spec import AGENT_NAMES
from ..display.words import option_label
from ..games.registry import find_game, game_names
from ..games.table import MAX_HANDS, Table
from ..networks.shipped import NoPolicyError
from ..records.record import table_for
from ..sitting.game import USUAL_AGENTS, as_people_play
from ..solvers.size import GameTooLargeError, size_of
from .page import Json
from .schedule import identity_of
from .visit import Refusal

LARGEST_NUMBER = 10_000
"""For an option of a game."""
MOST_ENDINGS_TO_SOLVE = 100_000
"""`cfr` solves its game when it is made, so a browser may ask for it only at a table this small."""
ABOUT_AGENTS = {
    "random": "plays any legal card.",
    "heuristic": "follows a few rules of thumb.",
    "pimc": "guesses the hidden cards many times, and plays each guess out.",
    "ismcts": "looks ahead over guesses of the hidden cards.",
    "ppo": "is a neural network that learned by playing itself.",
    "ppo-v1": "is another name for ppo.",
    "ppo-v2": "is a neural network like ppo, but stronger.",
    "expert": "is a neural network that also looks ahead. It is the strongest, and the slowest.",
    "resolve": "is a neural network that works out the last tricks.",
    "cfr": "has worked out the whole of a small game.",
}


class Menu:
    def __init__(self, table: Table, against: Sequence[AgentLike], partner: AgentLike | None) -> None:
        """`table` is the default. An agent that can play no table is a mistake, and raises."""
        self.table = table
        self._agent = lru_cache(maxsize=128)(self._make)
        self._specs: dict[str, AgentLike] = {}
        self.against = list(dict.fromkeys(self._add(spec) for spec in against))
        self.partner = None if partner is None else self._add(partner)
        if against and not self.offered(table):
            agent_at(table, against[0])  # to raise its reason
        self.against = self.against or list(dict.fromkeys([*USUAL_AGENTS, *AGENT_NAMES]))

    def _add(self, spec: AgentLike) -> str:
        """Returns the agent's name, once it has been made at some table or turns out to need other rules."""
        errors: list[Exception] = []
        for table in chain([self.table, table_of_agents([spec], {})], map(Table, game_names())):
            try:
                refuse_an_oracle(agent := agent_at(table, spec))
                name = agent.name
                break
            except (NoPolicyError, GameTooLargeError):
                name = str(spec)
                break
            except Exception as error:
                errors.append(error)
        else:
            raise errors[0]
        if self._specs.setdefault(name, spec) != spec:
            raise ValueError(f"two agents are called {name}. Give each a `name` of its own.")
        return name

    def _make(self, name: str, table: Table) -> Agent | None:
        was_asked_for = name in self._specs and table == self.table
        if name.partition(":")[0] == "cfr" and not was_asked_for and size_of(table).endings > MOST_ENDINGS_TO_SOLVE:
            return None
        with suppress(Exception):  # a user's agent may refuse a table in any way
            return agent_at(table, self._specs.get(name, name))
        return None

    def offered(self, table: Table) -> list[str]:
        return [name for name in self.against if self._agent(name, table)]

    def agent(self, name: str, table: Table, seed: int) -> Agent:
        """An agent for one seat of one game. It is made anew unless its copies may play at the same time."""
        made = self._agent(name, table)
        return agent_at(table, made if made and made.thread_safe else self._specs.get(name, name), seed)

    def identities(self, names: Iterable[str]) -> dict[str, str]:
        """What each agent is, for a study. One that cannot play the default table raises its reason."""
        return {name: identity_of(self._specs[name], self.agent(name, self.table, 0)) for name in names}

    def adviser(self, table: Table, seed: int) -> Agent | None:
        """Who gives hints: the first policy on offer, or else the table's default agent, unless that is `random`."""
        policies = [name for name in self.against if isinstance(self._agent(name, table), Policy)]
        names = (name for name in [*policies, *USUAL_AGENTS] if name != "random" and self._agent(name, table))
        return next((self.agent(name, table, seed) for name in names), None)

    def games(self) -> list[Json]:
        """For the start page: each game, the default first, with a default and the choices for each option."""
        others = [as_people_play(Table(name), {}) for name in game_names() if name != self.table.game]
        return [
            {"name": table.game, "title": table.description.title, "options": _options(table)}
            for table in (self.table, *others)
        ]

    def table_of(self, request: Mapping[str, object]) -> Table:
        """The table that a request's `game` and `options` choose."""
        game, options = request.get("game"), request.get("options", {})
        if game not in list(game_names()) or not isinstance(options, dict):
            raise Refusal(400, "Choose one of the games on offer.")
        default = self.table if game == self.table.game else as_people_play(Table(str(game)), {})
        offered = _options(default)
        emptied = {name: None for name in ("num_hands", "play_to") if name in offered and options.get(name) == ""}
        options = {name: value for name, value in options.items() if value != ""}  # a field that was left empty
        for name, value in options.items():
            if name not in offered:
                raise Refusal(400, f"The options of this game are {', '.join(map(option_label, offered))}.")
            _check_choice(name, value, offered[name])
        chosen = {name: option["value"] for name, option in offered.items()} | emptied | options
        try:
            return table_for({"game": game, "reward": self.table.reward, **chosen})
        except ValueError as error:
            words = re.sub(r"\w+", lambda word: option_label(word[0]) if word[0] in offered else word[0], str(error))
            raise Refusal(400, f"{words[:1].upper()}{words[1:].removesuffix('.')}.") from None

    def seats(self, table: Table) -> list[list[str]]:
        """The agents that each other seat may have, clockwise from player 0's left, with the default first."""
        offered = self.offered(table)
        if not offered:
            raise Refusal(400, "None of the agents on offer can play with these options.")
        partner = [self.partner] if self.partner and self._agent(self.partner, table) else []
        partners = list(dict.fromkeys([*partner, *offered]))
        return [partners if seat in table.teams[0] else offered for seat in range(1, table.num_players)]


def _options(table: Table) -> dict[str, Json]:
    """`num_hands` is None where it should follow the number of players, as it does by default."""
    hands = None if table.num_hands == table.usual_hands else table.num_hands
    target = {"play_to": table.play_to} if table.description.trick_game else {}
    values = {"num_players": table.num_players, **target, "num_hands": hands, **table.variant}
    game = find_game(table.game)
    choices = {"num_players": game.table_sizes} | {name: option.choices for name, option in game.options.items()}
    return {
        name: {"label": option_label(name), "value": value, "choices": sorted(choices.get(name, ()))}
        for name, value in values.items()
    }


def _check_choice(name: str, value: object, option: Mapping[str, Any]) -> None:
    """Text must be one of the choices, since a user's game might take it for a path."""
    numbers, choices = value if isinstance(value, list) else [value], option["choices"] or [option["value"]]
    is_small = all(isinstance(number, int) and abs(number) <= LARGEST_NUMBER for number in numbers)
    if not (is_small or value in [option["value"], *choices]):
        largest = MAX_HANDS if name == "num_hands" else LARGEST_NUMBER
        is_menu = option["choices"] or isinstance(option["value"], str)
        allowed = " or ".join(map(str, choices)) if is_menu else f"a whole number, of at most {largest:,}"
        raise Refusal(400, f"{option_label(name)} must be {allowed}.")
