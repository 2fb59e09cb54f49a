"""The dialogue of `glt play`."""

import re
import sys
from collections.abc import Sequence

import numpy as np
from rich.text import Text

import glt_env

from ..terminal import console, printable

WIDTH = 79
HELP = """\
Type a card, such as {card}, or one of these:
  hint     what {adviser} would play
  undo     take back your last card
  history  every trick of this hand, and the position in words
  rules    the rules of this table
  quit     leave the game"""


class TerminalGame:
    def __init__(
        self, env: glt_env.Env, seed: int, seat: int, opponents: Sequence[glt_env.Agent], adviser: glt_env.Agent
    ) -> None:
        """`opponents` sit clockwise from the left of `seat`, and `env` renders as "ansi"."""
        self._env, self._seed, self._adviser = env, seed, adviser
        self._you = env.possible_agents[seat]
        self._opponents = dict(
            zip(env.possible_agents[seat + 1 :] + env.possible_agents[:seat], opponents, strict=True)
        )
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

    def say(self, text: str) -> None:
        self._console.print(printable(text))

    def _your_turn(self) -> bool:
        """Take commands until the position changes. Returns False to quit."""
        self._show_table()
        commands = {
            "hint": self._hint,
            "history": self._history,
            "rules": self._rules,
            "help": self._help,
            "?": self._help,
        }
        legal = [self._env.card_names[card] for card in np.flatnonzero(self._env.observe(self._you)["action_mask"])]
        while True:
            typed = self._ask(f"Your card ({' '.join(legal)}{', or just Enter' * (len(legal) == 1)}): ")
            word = typed.lower()
            if word in ("quit", "exit", "q"):
                return False
            if word in commands:
                commands[word]()
            elif word == "undo":
                if self._undo():
                    return True
            elif (typed or len(legal) == 1) and self._try(typed or legal[0]):
                return True

    def _ask(self, prompt: str) -> str:
        typed = input(prompt).strip()
        if not sys.stdin.isatty():
            print()  # no terminal echoed the end of the line
        return typed

    def _try(self, typed: str) -> bool:
        place = len(self._moves)
        try:
            self._play(self._env.parse_card(typed))
        except glt_env.IllegalActionError as error:
            self.say(_to_you(str(error)))
            return False
        except ValueError as error:
            self.say(f"{error} Type help for the commands.")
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
        advice = f"{self._adviser.name} would play {names[self._adviser.act(observation)]}."
        if isinstance(self._adviser, glt_env.Policy):
            mask = observation["action_mask"]
            chances = self._adviser.probabilities(observation["observation"][None], mask[None])[0]
            ranked = sorted(np.flatnonzero(mask), key=lambda card: -chances[card])
            advice += f" Its probabilities: {', '.join(f'{names[card]} {chances[card]:.0%}' for card in ranked)}."
        self.say(advice)

    def _history(self) -> None:
        self.say(self._env.describe(self._env.observe(self._you)))

    def _rules(self) -> None:
        self.say(self._env.rules_text())

    def _help(self) -> None:
        self.say(HELP.format(card=self._env.card_names[-1].lower(), adviser=self._adviser.name))

    def _show_table(self) -> None:
        self._console.print(Text.from_ansi(f"\n{self._env.render(self._you, self._names)}"))


def _to_you(refusal: str) -> str:
    """The environment words a refusal for a programmer: in the third person, and with card ids."""
    for pattern, plain in ((r"^player_\d+", "You"), (r" \(\d+\)", ""), (r"\bthey\b", "you"), (r"\btheir\b", "your")):
        refusal = re.sub(pattern, plain, refusal)
    return refusal
