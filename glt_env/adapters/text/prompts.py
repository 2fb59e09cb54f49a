"""One turn in words: the prompt, and what becomes of each reply to it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..._checks import whole_number
from ...display import words
from ...display.scene import PHASES
from ...engine.bits import Bits
from ...engine.row import BIDDING
from ...envs.illegal import broken_rule
from ...games.table import Table
from .replies import BadReplyError, ReplyReader

MAX_RETRIES = 1000
_reader_for = lru_cache(maxsize=32)(ReplyReader)
_QUESTION = (
    'Which {noun} do you {verb}? Reply with just one of the legal {noun}s, alone or after "I {verb}". '
    "If you say anything else, put the {noun} that you choose between <answer> and </answer>."
)


@dataclass
class ReplyCounts:
    """How a model's replies have fared."""

    replies: int = 0
    """All of them."""
    unreadable_replies: int = 0
    """Those that had no text, named no card or bid, or did not clearly choose one."""
    illegal_replies: int = 0
    """Those that chose a card or a bid which the rules did not allow."""
    forfeits: int = 0
    """The turns on which every try was one of those two."""


class Turn:
    """A player's turn, which lasts until a reply chooses a legal action or the tries run out."""

    def __init__(self, table: Table, observation: Bits, mask: Bits, retries: int) -> None:
        self._table = table
        self._position = table.rebuild(observation[np.newaxis])
        self._phase = int(self._position["phase"][0])
        self.legal_actions: list[int] = np.flatnonzero(mask).tolist()
        self.illegal_action = int(mask.argmin())
        """An action to forfeit with."""
        self.tries_left = retries + 1 if self.legal_actions else 0
        self.problem = ""
        """What was wrong with the latest reply, if anything."""

    def prompt(self, with_rules: bool = True) -> str:
        parts = [words.rules_text(self._table)] if with_rules else []
        parts.append(words.describe(self._table, self._position))
        if self.problem:
            parts.append(f"{self.problem} Tries left before you forfeit the game: {self.tries_left}.")
        if self.legal_actions:
            noun = "number" if self._phase == BIDDING else "card"
            parts.append(_QUESTION.format(noun=noun, verb=PHASES[self._phase]))
        return "\n\n".join(parts)

    def answer(self, reply: str | None, counts: ReplyCounts) -> int | None:
        """The legal action that the reply chooses. Otherwise None, and the reply uses up a try."""
        if not isinstance(reply, str | None):  # a chat API gives None for a reply that was filtered or cut off
            raise ValueError(f'a reply must be a string, such as "I play R7", not {reply!r:.80}')
        counts.replies += 1
        position, names = self._position[0], self._table.action_names
        try:
            choice = _reader_for(self._table).choice_in(reply or "", bidding=self._phase == BIDDING)
        except BadReplyError as error:
            self.problem = str(error)
            counts.unreadable_replies += 1
        else:
            action = choice + int(position["first_action"])
            if action in self.legal_actions:
                return action
            move = f"{PHASES[self._phase]} {choice if self._phase == BIDDING else names[action]}"
            self.problem = f"You cannot {move}: {broken_rule(self._table, position, action, you=True)}."
            counts.illegal_replies += 1
        self.tries_left -= 1
        if not self.tries_left:
            counts.forfeits += 1
        return None

    def failure(self, who: str, last_reply: str | None) -> str:
        """The error for a model that has run out of tries, where games are not forfeited."""
        return (
            f"{who} chose no legal action, and has no tries left. Its last reply was {last_reply!r:.200}, and the "
            f'objection to it was: {self.problem} To count this as a lost game instead, pass on_illegal="forfeit".'
        )


def checked_retries(retries: object) -> int:
    return whole_number("retries", retries, 0, MAX_RETRIES)
