"""`glt play`: a game in the terminal against any agents."""

import io
import secrets
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from rich.text import Text

import glt_env

from ..interrupts import COMMAND
from ..terminal import console, printable
from .flags import Placeholder, parse
from .lineup import default_player, default_search, make_search, seat_agents

WIDTH = 79
SEARCHES_IN_A_HINT = 8
MISTAKES_IN_A_REVIEW = 3
HELP = """\
Type a card, such as {card}, or one of these:
  hint     what {adviser} would play, and what each card is worth
  undo     take back your last card
  history  every trick of this hand, and the position in words
  review   your costliest decisions so far
  rules    the rules of this table
  quit     leave the game"""


@dataclass(kw_only=True, frozen=True)
class Options(glt_env.GameOptions):
    """Play a game in the terminal. You see only what your seat would see."""

    against: Annotated[tuple[str, ...], Placeholder("AGENT")] = ()
    """One agent for all the other seats, or one for each, clockwise from your left. By default, the table's newest
    shipped policy."""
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
        named = [spec for spec in (*options.against, options.hint, options.search) if spec is not None]
        env = glt_env.env(**glt_env.game_options(*named, **options.given_game_options()), render_mode="ansi")
        if not 0 <= options.seat < env.num_players:
            raise ValueError(f"--seat must be from 0 to {env.num_players - 1}, not {options.seat}")
        against, hint = options.against, options.hint
        if not against or hint is None:
            default = default_player(env)
            against = against or (default,)
            hint = default if hint is None else hint
        opponents = seat_agents(against, env.num_players - 1, env, seed, "--against")
        self._adviser = glt_env.make_agent(hint, env, glt_env.derive_seed(seed, "hint"))
        if options.search is None and isinstance(self._adviser, glt_env.SearchAgent):
            self._searcher = self._adviser
        else:
            self._searcher = make_search(default_search(env) if options.search is None else options.search, env, seed)
        self._env, self._seed, self._seat = env, glt_env.derive_seed(seed, "deals"), options.seat
        self._you = env.possible_agents[self._seat]
        clockwise = env.possible_agents[self._seat + 1 :] + env.possible_agents[: self._seat]
        self._opponents = dict(zip(clockwise, opponents, strict=True))
        self._names = [self._opponents[agent].name if agent != self._you else "You" for agent in env.possible_agents]
        self._moves: list[int] = []
        self._your_moves: list[int] = []  # where your cards are in `_moves`
        self._console = console()
        self._console.width = min(self._console.width, WIDTH)

    def run(self) -> None:
        """Play until the game ends or the player quits."""
        env = self._env
        env.reset(seed=self._seed)
        self._help()
        self.say("")
        while not env.terminations[self._you]:
            if env.agent_selection != self._you:
                self._play(self._opponents[env.agent_selection].act(env.observe(env.agent_selection)))
            elif not self._your_turn():
                return
        self._show_table()

    def record(self) -> glt_env.GameRecord:
        names = ["human" if agent == self._you else self._opponents[agent].name for agent in self._env.possible_agents]
        return glt_env.GameRecord.from_seed(self._env.options, self._seed, self._moves, names)

    def leave(self, path: Path | None) -> None:
        record = self.record()
        if not record.finished:
            self.say("\nYou left the game.")
        if path and record.moves:
            count = glt_env.append_records(path, [record])
            self.say(f"The game is saved in {path}, which now holds {count:,} {'game' if count == 1 else 'games'}.")

    def review(self) -> None:
        """Show the player's costliest mistakes so far, judged by what they could see at the time."""
        analysis = glt_env.analyse(self.record(), self._searcher, players=[self._seat], seed=self._seed)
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
        legal = [self._env.card_names[card] for card in np.flatnonzero(self._env.observe(self._you)["action_mask"])]
        forced = legal[0] if len(legal) == 1 else ""
        prompt = f"Your card ({forced}, or just Enter): " if forced else f"Your card ({' '.join(legal)}): "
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
            elif typed and self._try(typed):
                return True

    def _ask(self, prompt: str) -> str:
        typed = input(prompt).strip()
        if not sys.stdin.isatty():
            print()  # no terminal echoed the end of the line
        return typed

    def _try(self, typed: str) -> bool:
        """Play the typed card, or say why it cannot be played and return False."""
        place, names = len(self._moves), self._env.card_names
        try:
            card = self._env.parse_card(typed)
        except ValueError as error:
            self.say(f"{error} Type help for the commands.")
            return False
        try:
            self._play(card)
        except glt_env.IllegalActionError as error:
            legal = ", ".join(names[other] for other in error.legal_cards or ())
            self.say(f"You cannot play {names[card]}: {error.rule}. Legal cards: {legal}.")
            return False
        self._your_moves.append(place)
        return True

    def _play(self, card: int) -> None:
        events = self._env.narrate(card, self._names)
        self._env.step(card)
        self._moves.append(card)
        self.say(events)

    def _undo(self) -> bool:
        if not self._your_moves:
            self.say("You have played no card yet.")
            return False
        place = self._your_moves.pop()
        self.say(f"You took back {self._env.card_names[self._moves[place]]}.")
        del self._moves[place:]
        self._env.reset(seed=self._seed)
        for card in self._moves:
            self._env.step(card)
        return True

    def _hint(self) -> None:
        observation, names = self._env.observe(self._you), self._env.card_names
        observations, masks = observation["observation"][None], observation["action_mask"][None]
        legal = np.flatnonzero(masks[0])
        if len(legal) == 1:
            self.say(f"{names[legal[0]]} is your only legal card.")
            return
        self.say(f"{self._adviser.name} would play {names[self._adviser.act(observation)]}.")
        searches = [self._searcher.action_values(observations, masks)[0] for _ in range(SEARCHES_IN_A_HINT)]
        values = np.mean(searches, axis=0)
        chances = None
        if isinstance(self._adviser, glt_env.Policy):
            chances = self._adviser.probabilities(observations, masks)[0]
        self.say(f"Your expected margin for the hand with each card, by {self._searcher.name}'s search:")
        for card in legal[np.argsort(-values[legal])]:
            value = "  ?" if np.isnan(values[card]) else f"{values[card]:+z5.1f}"
            chance = "" if chances is None else f"   probability {chances[card]:.0%}"
            self.say(f"  {names[card]}  {value}{chance}")

    def _help(self) -> None:
        self.say(HELP.format(card=self._env.card_names[-1].lower(), adviser=self._adviser.name))

    def _show_table(self) -> None:
        self._console.print(Text.from_ansi(f"\n{self._env.render(self._you, self._names)}"))
