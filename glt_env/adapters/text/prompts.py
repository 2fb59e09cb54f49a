"""One turn in words: the prompt, and what becomes of each reply to it."""

from dataclasses import dataclass

import numpy as np

from ..._checks import whole_number
from ...display import words
from ...engine.bits import Bits
from ...envs.illegal import broken_rule
from ...games.table import Table
from .replies import BadReplyError, ReplyReader

MAX_RETRIES = 1000
_QUESTION = (
    "Which card do you play? Reply with one of the legal cards. "
    "If you explain your choice, put the card between <answer> and </answer>."
)


@dataclass
class ReplyCounts:
    """How a model's replies have fared."""

    replies: int = 0
    """All of them."""
    unreadable_replies: int = 0
    """Those that named no card, or did not clearly choose one."""
    illegal_replies: int = 0
    """Those that chose a card which the rules did not allow."""
    forfeits: int = 0
    """The turns on which every try was one of those two."""


class Turn:
    """A player's turn, which lasts until a reply names a legal card or the tries run out."""

    def __init__(self, table: Table, observation: Bits, mask: Bits, retries: int) -> None:
        self._table = table
        self._position = table.rebuild(observation[np.newaxis])
        self.legal_cards: list[int] = np.flatnonzero(mask).tolist()
        self.illegal_card = int(mask.argmin())
        """A card to forfeit with."""
        self.tries_left = retries + 1 if self.legal_cards else 0
        self.problem = ""
        """What was wrong with the latest reply, if anything."""

    def prompt(self, with_rules: bool = True) -> str:
        parts = [words.rules_text(self._table)] if with_rules else []
        parts.append(words.describe(self._table, self._position))
        if self.problem:
            parts.append(f"{self.problem} Tries left before you forfeit the game: {self.tries_left}.")
        if self.legal_cards:
            parts.append(_QUESTION)
        return "\n\n".join(parts)

    def answer(self, reply: str, reader: ReplyReader, counts: ReplyCounts) -> int | None:
        """The legal card that the reply plays. Otherwise None, and the reply uses up a try."""
        if not isinstance(reply, str):
            raise ValueError(f'a reply must be a string, such as "I play R7", not {reply!r:.80}')
        counts.replies += 1
        try:
            card = reader.card_in(reply)
        except BadReplyError as error:
            self.problem = str(error)
            counts.unreadable_replies += 1
        else:
            if card in self.legal_cards:
                return card
            rule = broken_rule(self._table, self._position[0], card, you=True)
            self.problem = f"You cannot play {self._table.description.card_names[card]}: {rule}."
            counts.illegal_replies += 1
        self.tries_left -= 1
        if not self.tries_left:
            counts.forfeits += 1
        return None

    def failure(self, who: str, last_reply: str) -> str:
        """The error for a model that has run out of tries, where games are not forfeited."""
        return (
            f"{who} named no legal card, and has no tries left. Its last reply was {last_reply!r:.200}, and the "
            f'objection to it was: {self.problem} To count this as a lost game instead, pass on_illegal="forfeit".'
        )


def checked_retries(retries: int) -> int:
    return whole_number("retries", retries, 0, MAX_RETRIES)
