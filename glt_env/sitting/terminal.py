"""`play`: a sitting in the terminal."""

import os
import secrets
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from rich.console import Console

from .._checks import is_list, whole_number
from .._seeds import derive_seed
from ..agents.base import Agent
from ..agents.factory import AgentLike, agent_at, table_of_agents
from ..agents.policies.policy import Policy
from ..agents.search.base import SearchAgent
from ..agents.stateful import StatefulAgent
from ..display import terminal, words
from ..display.names import parser_for, seat_names
from ..display.scene import scene_of
from ..envs.illegal import IllegalActionError
from ..envs.watching import narration
from ..games.table import Table
from ..records.analysis.games import analyse, search_agent
from ..records.files import append_records
from ..records.record import GameRecord
from ..results.tables import count_of, one_line
from .game import USUAL_AGENTS, Sitting, advice, as_people_play

MISTAKES_IN_A_REVIEW = 3
MOST_NAMES_IN_A_PROMPT = 19
HELP = """\
Type a card, such as {card}{others}, or one of these:
  hint     what {by} would play, and what each card is worth
  undo     take back your last move
  history  every trick of this hand, and the position in words
  review   your costliest decisions so far
  rules    the rules of this table
  quit     leave the game"""


def play(
    against: AgentLike | Sequence[AgentLike] = (),
    *,
    partner: AgentLike | None = None,
    seat: int | None = 0,
    hint: AgentLike | None = None,
    search: AgentLike | None = None,
    review: bool = False,
    seed: int | None = None,
    record: str | os.PathLike[str] | None = None,
    **options: Any,
) -> GameRecord:
    """Play a game in the terminal, and return its record. The arguments are the flags of `glt play`.

    Hearts is played to 100, Spades to 500 and Euchre to 10, unless you give a length. With `seat=None`, the `against`
    agents take every seat and play a game of the environment's usual length by themselves, and nothing is shown.
    """
    specs: list[Any] = list(against) if is_list(against) else [against]
    table = table_of_agents([*specs, partner, hint, search], options)
    table = table if seat is None else as_people_play(table, options)
    if record:
        append_records(record, [])  # if the file cannot take the game, say so before it is played
    seed = secrets.randbelow(10**6) if seed is None else seed
    sitting = Sitting(table, seed, _seated(table, seed, seat, specs, partner))
    if seat is None:
        while not sitting.game.over:
            sitting.play(sitting.choice())
        return sitting.record()

    adviser = agent_at(table, hint or _usual_agent(table), derive_seed(seed, "hint"))
    if isinstance(adviser, StatefulAgent):
        raise ValueError(f"{adviser.name} remembers its own moves, so it cannot give hints. Choose another --hint.")
    searcher = adviser if isinstance(adviser, SearchAgent) and not search else None
    if not searcher and (search := search or _first_that_plays(table, "expert", "pimc")):
        searcher = search_agent(agent_at(table, search, derive_seed(seed, "search")), table)
    dialogue = _Dialogue(sitting, seat, adviser, searcher)
    dialogue.say(f"You are in seat {seat}, and the seed is {seed}.")
    try:
        with suppress(EOFError):
            dialogue.run()
    finally:
        dialogue.leave(record)
    if review:
        dialogue.review()
    return sitting.record()


def _seated(
    table: Table, seed: int, seat: int | None, against: Sequence[AgentLike], partner: AgentLike | None
) -> dict[int, Agent]:
    players = table.num_players
    first = 0 if seat is None else whole_number("seat", seat, 0, players - 1)
    team = next((team for team in table.teams if seat in team), ())
    if partner is not None and len(team) < 2:
        raise ValueError(f"{table.game} has no teams, so leave --partner out")
    opposing = [other % players for other in range(first, first + players) if other % players not in team]
    if len(against) not in (0, 1, len(opposing)):
        wanted = "one agent" if len(opposing) == 1 else f"one agent or {len(opposing)}"
        raise ValueError(f"give {wanted} at a table of {players}, not {len(against)}")
    specs = {other: against[place % len(against)] if against else None for place, other in enumerate(opposing)}
    specs |= {other: partner for other in team if other != seat}
    return {
        other: agent_at(table, spec or _usual_agent(table), derive_seed(seed, "agent", place))
        for place, (other, spec) in enumerate(specs.items())
    }


@cache
def _usual_agent(table: Table) -> str:
    name = _first_that_plays(table, *USUAL_AGENTS) or "random"
    if not name.startswith("ppo"):
        print(f"No policy is shipped for {table}. Using the {name} agent instead.", file=sys.stderr)
    return name


def _first_that_plays(table: Table, *names: str) -> str | None:
    for name in names:
        with suppress(ValueError):
            return agent_at(table, name).name
    return None


def _in_short(names: list[str]) -> str:
    listed = names if len(names) <= MOST_NAMES_IN_A_PROMPT else [*names[:4], "...", names[-1]]
    return (", " if any(" " in name for name in names) else " ").join(listed)


class _Dialogue:
    def __init__(self, sitting: Sitting, seat: int, adviser: Agent, searcher: SearchAgent | None) -> None:
        self._sitting, self._seat, self._adviser, self._searcher = sitting, seat, adviser, searcher
        self._table, self._names = sitting.table, sitting.names("You")
        self._your_moves: list[int] = []  # their places among the game's moves
        calls = self._table.description.call_names
        others = f", or a bid or a call, such as {calls[-1].removeprefix('bid ').lower()}" if calls else ""
        self._help = HELP.format(card=self._table.description.card_names[-1].lower(), others=others, by=adviser.name)
        self._console = Console(markup=False, highlight=False, emoji=False)
        self._console.width = min(self._console.width, words.WIDTH)

    def run(self) -> None:
        """Play until the game ends or the player quits."""
        self.say(f"{self._help}\n")
        while not self._sitting.game.over:
            if self._sitting.game.turn != self._seat:
                self._play(self._sitting.choice())
            elif not self._your_turn():
                return
        self._show_table()

    def leave(self, path: str | os.PathLike[str] | None) -> None:
        if not self._sitting.game.over:
            self.say("\nYou left the game.")
        if path and self._sitting.moves:
            count = append_records(path, [self._sitting.record()])
            self.say(f"The game is saved in {path}, which now holds {count_of(count, 'game')}.")

    def review(self) -> None:
        """Show the player's costliest mistakes so far, judged by what they could see at the time."""
        if self._searcher is None:
            self.say("No search can play this game, so there is no review.")
            return
        analysis = analyse(self._sitting.record(), self._searcher, players=[self._seat], seed=self._sitting.seed)
        if not analysis.decisions:
            self.say("\nYou have made no decision to review yet.")
            return
        [total] = analysis.by_player().values()
        self.say(
            f"\nReview by {analysis.agent}. Decisions: {total.decisions}. Clear mistakes: {total.mistakes}. "
            f"Points lost: {total.loss:z.1f} +/- {total.loss_ci[1] - total.loss:.1f}."
        )
        for decision in analysis.costliest(MISTAKES_IN_A_REVIEW):
            if decision.is_mistake:
                self.say(f"\n{decision}")

    def say(self, text: str) -> None:
        self._console.print("\n".join(map(one_line, text.split("\n"))))

    def _your_turn(self) -> bool:
        """Take commands until the position changes. Returns False to quit."""
        self._show_table()
        table, (observations, masks) = self._table, self._sitting.game.observe()
        commands = {
            "hint": self._hint,
            "history": lambda: self.say(words.describe(table, table.rebuild(observations))),
            "review": self.review,
            "rules": lambda: self.say(words.rules_text(table)),
            **dict.fromkeys(["help", "?"], lambda: self.say(self._help)),
        }
        actions = np.flatnonzero(masks)
        task = "card" if actions[0] < table.setup.cards else "call" if table.setup.most_in_a_row else "bid"
        legal = [table.action_names[action].removeprefix("bid ") for action in actions]
        forced = legal[0] if len(legal) == 1 else ""
        prompt = f"Your {task} ({forced}, or just Enter): " if forced else f"Your {task} ({_in_short(legal)}): "
        while True:
            typed = input(prompt).strip() or forced
            if not sys.stdin.isatty():
                print()  # no terminal echoed the end of the line
            word = typed.lower()
            if word in ("quit", "exit", "q"):
                return False
            if word in commands:
                commands[word]()
            elif self._undo() if word == "undo" else typed and self._try(typed, task, legal):
                return True

    def _try(self, typed: str, task: str, legal: list[str]) -> bool:
        """Make the typed move, or say why it cannot be made and return False."""
        try:
            action = parser_for(self._table).card(typed) if task == "card" else self._parse_bid(typed)
            self._sitting.game.check(action)
        except IllegalActionError as error:
            name = self._table.action_names[action]
            move = name if name.startswith("bid ") else f"{'play' if task == 'card' else 'call'} {name}"
            self.say(f"You cannot {move}: {error.rule}. Legal {task}s: {', '.join(legal)}.")
            return False
        except ValueError as error:
            self.say(f"{error} Type help for the commands.")
            return False
        self._your_moves.append(len(self._sitting.moves))
        self._play(action)
        return True

    def _parse_bid(self, typed: str) -> int:
        table = self._table
        for action in parser_for(table).readings(typed):
            if action >= table.setup.cards:
                return action
        if table.setup.most_in_a_row:
            raise ValueError(f"{typed!r:.40} is not a call of {table.description.title}.")
        raise ValueError(f"{typed!r:.40} is not a bid, which is a number from 0 to {table.setup.num_bids - 1}.")

    def _play(self, action: int) -> None:
        events = narration(self._sitting.game, action, self._names)
        self._sitting.play(action)
        self.say(events)

    def _undo(self) -> bool:
        if not self._your_moves:
            self.say("You have played no card yet.")
            return False
        place = self._your_moves.pop()
        self.say(f"You took back {self._table.action_names[self._sitting.moves[place]]}.")
        self._sitting.go_back(place)
        return True

    def _hint(self) -> None:
        names, adviser, searcher, game = self._table.action_names, self._adviser, self._searcher, self._sitting.game
        move, figures = advice(adviser, game)
        self.say(f"{adviser.name} would {'play ' * (move < self._table.setup.cards)}{names[move]}.")
        if searcher:
            self.say(f"Your expected margin for the hand with each move, by {searcher.name}'s search:")
            for action, value in (figures if searcher is adviser else advice(searcher, game)[1]).items():
                chance = f"   probability {figures[action]}" if isinstance(adviser, Policy) else ""
                self.say(f"  {names[action]}  {value:>5}{chance}")

    def _show_table(self) -> None:
        self.say("")
        names = seat_names(self._table, self._names)
        terminal.show(self._table, scene_of(self._table, self._sitting.game.rows, names, self._seat))
