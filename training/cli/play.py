"""`glt play`: a game in the terminal against any agents."""

import io
import secrets
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated

import numpy as np
from rich.text import Text

import glt_env

from ..interrupts import COMMAND
from ..terminal import console, printable
from .flags import Placeholder, parse
from .lineup import SeatedGame, can_play, default_player, make_search, seat_agents, shipped_policy

WIDTH = 79
SEARCHES_IN_A_HINT = 8
MISTAKES_IN_A_REVIEW = 3
HELP = """\
Type a card, such as {card}{others}, or one of these:
  hint     what {adviser} would play, and what each card is worth
  undo     take back your last move
  history  every trick of this hand, and the position in words
  review   your costliest decisions so far
  rules    the rules of this table
  quit     leave the game"""


@dataclass(kw_only=True, frozen=True)
class Options(glt_env.GameOptions):
    """Play a game in the terminal. You see only what your seat would see."""

    against: Annotated[tuple[str, ...], Placeholder("AGENT")] = ()
    """One agent for all the opposing seats, or one for each, clockwise from your left. By default, the table's newest
    shipped policy."""
    partner: Annotated[str | None, Placeholder("AGENT")] = None
    """Your partner in a team game. By default, the table's newest shipped policy."""
    seat: int = 0
    """Your seat, counted from 0. The last seat deals first."""
    hint: Annotated[str | None, Placeholder("AGENT")] = None
    """The agent whose card a hint shows. By default, the table's newest shipped policy."""
    search: Annotated[str | None, Placeholder("AGENT")] = None
    """The search agent that values the cards in hints and reviews. By default it is the --hint agent if that one
    searches, and otherwise expert, or pimc at a table with no shipped policy."""
    review: bool = False
    """List your costliest decisions when the game ends."""
    seed: int | None = None
    """Fixes the deals and the agents' choices. By default it is drawn at random, and shown."""
    record: Path | None = None
    """Add the game to this file of records, even if you leave before the end."""


def main(argv: list[str]) -> None:
    options = parse(Options, argv, "glt play")
    if options.record:
        glt_env.append_records(options.record, [])  # if the file cannot take the game, say so before it is played
    seed = secrets.randbelow(10**6) if options.seed is None else options.seed
    game = TerminalGame(options, seed)

    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a terminal without Unicode may still be sent some
    game.say(f"You are in seat {options.seat}, and the seed is {seed}.")
    interrupted = False
    try:
        with suppress(EOFError):
            game.run()
    except KeyboardInterrupt:
        interrupted = True
    finally:
        with COMMAND.deferred():
            game.leave(options.record)
    if options.review and not interrupted:
        game.review()


class TerminalGame:
    """The table, its agents, and the dialogue with the player."""

    def __init__(self, options: Options, seed: int) -> None:
        named = [spec for spec in (*options.against, options.partner, options.hint, options.search) if spec is not None]
        env = glt_env.env(**glt_env.game_options(*named, **options.given_game_options()), render_mode="ansi")
        if not 0 <= options.seat < env.num_players:
            raise ValueError(f"--seat must be from 0 to {env.num_players - 1}, not {options.seat}")
        players = env.possible_agents
        [team] = [[players[seat] for seat in team] for team in env.teams if options.seat in team]
        if options.partner is not None and len(team) == 1:
            raise ValueError(f"{env.game} has no teams, so leave --partner out")
        default = cache(lambda: default_player(env))
        self._env, self._seat, self._you = env, options.seat, players[options.seat]
        opposing = [player for player in players[self._seat :] + players[: self._seat] if player not in team]
        opponents = seat_agents(options.against or [default()], len(opposing), env, seed, "--against")
        others = dict(zip(opposing, opponents, strict=True))
        for player in set(team) - {self._you}:
            partner = default() if options.partner is None else options.partner
            others[player] = glt_env.make_agent(partner, env, glt_env.derive_seed(seed, "partner"))

        hint = default() if options.hint is None else options.hint
        self._adviser = glt_env.make_agent(hint, env, glt_env.derive_seed(seed, "hint"))
        if isinstance(self._adviser, glt_env.StatefulAgent):
            raise ValueError(f"{hint} remembers its own moves, so it cannot give hints. Choose another --hint.")
        self._searcher: glt_env.SearchAgent | None = None  # some rules allow no search
        if options.search is None and isinstance(self._adviser, glt_env.SearchAgent):
            self._searcher = self._adviser
        elif options.search is not None or options.review or can_play("pimc", env):
            usual = "expert" if shipped_policy(env) else "pimc"
            self._searcher = make_search(usual if options.search is None else options.search, env, seed)
        self._game = SeatedGame(env, seed, others)
        self._names = self._game.names("You")
        self._your_moves: list[int] = []  # their places among the game's moves
        self._console = console()
        self._console.width = min(self._console.width, WIDTH)

    def run(self) -> None:
        """Play until the game ends or the player quits."""
        env = self._env
        self._help()
        self.say("")
        while not env.terminations[self._you]:
            if env.agent_selection != self._you:
                self._play(self._game.choice())
            elif not self._your_turn():
                return
        self._show_table()

    def leave(self, path: Path | None) -> None:
        record = self._game.record()
        if not record.finished:
            self.say("\nYou left the game.")
        if path and record.moves:
            count = glt_env.append_records(path, [record])
            self.say(f"The game is saved in {path}, which now holds {count:,} {'game' if count == 1 else 'games'}.")

    def review(self) -> None:
        """Show the player's costliest mistakes so far, judged by what they could see at the time."""
        if self._searcher is None:
            self.say("No search can play this game, so there is no review.")
            return
        analysis = glt_env.analyse(self._game.record(), self._searcher, players=[self._seat], seed=self._game.seed)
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
        self._console.print(printable(text))

    def _your_turn(self) -> bool:
        """Take commands until the position changes. Returns False to quit."""
        self._show_table()
        commands = {
            "hint": self._hint,
            "history": lambda: self.say(self._env.describe(self._env.observe(self._you))),
            "review": self.review,
            "rules": lambda: self.say(self._env.rules_text()),
            "help": self._help,
            "?": self._help,
        }
        actions = np.flatnonzero(self._env.observe(self._you)["action_mask"])
        task = "card" if actions[0] < len(self._env.card_names) else "bid"
        legal = [self._env.action_names[action].removeprefix("bid ") for action in actions]
        forced = legal[0] if len(legal) == 1 else ""
        prompt = f"Your {task} ({forced}, or just Enter): " if forced else f"Your {task} ({' '.join(legal)}): "
        while True:
            typed = self._ask(prompt) or forced
            word = typed.lower()
            if word in ("quit", "exit", "q"):
                return False
            if word in commands:
                commands[word]()
            elif word == "undo":
                if self._undo():
                    return True
            elif typed and self._try(typed, task):
                return True

    def _ask(self, prompt: str) -> str:
        typed = input(prompt).strip()
        if not sys.stdin.isatty():
            print()  # no terminal echoed the end of the line
        return typed

    def _try(self, typed: str, task: str) -> bool:
        """Make the typed move, or say why it cannot be made and return False."""
        env, place = self._env, len(self._game.moves)
        try:
            action = env.parse_card(typed) if task == "card" else self._parse_bid(typed)
        except ValueError as error:
            self.say(f"{error} Type help for the commands.")
            return False
        try:
            self._play(action)
        except glt_env.IllegalActionError as error:
            legal = ", ".join(env.action_names[other].removeprefix("bid ") for other in error.legal_cards or ())
            move = f"{'play ' * (task == 'card')}{env.action_names[action]}"
            self.say(f"You cannot {move}: {error.rule}. Legal {task}s: {legal}.")
            return False
        self._your_moves.append(place)
        return True

    def _parse_bid(self, typed: str) -> int:
        names, number = self._env.action_names, typed.lower().removeprefix("bid").strip().replace("nil", "0")
        if f"bid {number}" not in names:
            raise ValueError(f"{typed!r:.40} is not a bid, which is a number from 0 to {names[-1].split()[1]}.")
        return names.index(f"bid {number}")

    def _play(self, action: int) -> None:
        events = self._env.narrate(action, self._names)
        self._game.play(action)
        self.say(events)

    def _undo(self) -> bool:
        if not self._your_moves:
            self.say("You have played no card yet.")
            return False
        place = self._your_moves.pop()
        self.say(f"You took back {self._env.action_names[self._game.moves[place]]}.")
        self._game.go_back(place)
        return True

    def _hint(self) -> None:
        observation, names = self._env.observe(self._you), self._env.action_names
        observations, masks = observation["observation"][None], observation["action_mask"][None]
        legal = np.flatnonzero(masks[0])
        if len(legal) == 1:
            self.say(f"{names[legal[0]]} is your only legal move.")
            return
        advice = self._game.choice(self._adviser)
        self.say(f"{self._adviser.name} would {'play ' * (advice < len(self._env.card_names))}{names[advice]}.")
        if self._searcher is None:
            return
        searches = [self._searcher.action_values(observations, masks)[0] for _ in range(SEARCHES_IN_A_HINT)]
        values = np.mean(searches, axis=0)
        chances = None
        if isinstance(self._adviser, glt_env.Policy):
            chances = self._adviser.probabilities(observations, masks)[0]
        self.say(f"Your expected margin for the hand with each move, by {self._searcher.name}'s search:")
        for card in legal[np.argsort(-values[legal])]:
            value = "  ?" if np.isnan(values[card]) else f"{values[card]:+z5.1f}"
            chance = "" if chances is None else f"   probability {chances[card]:.0%}"
            self.say(f"  {names[card]}  {value}{chance}")

    def _help(self) -> None:
        others = ", or a bid, such as 1" * (self._env.action_names != self._env.card_names)
        self.say(HELP.format(card=self._env.card_names[-1].lower(), others=others, adviser=self._adviser.name))

    def _show_table(self) -> None:
        self._console.print(Text.from_ansi(f"\n{self._env.render(self._you, self._names)}"))
