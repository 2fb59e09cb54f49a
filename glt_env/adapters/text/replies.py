"""Reading the card out of a language model's reply, without ever guessing."""

import re
import unicodedata
from collections.abc import Iterable

from ...display.names import CardParser
from ...games.table import Table

_THINK_TAG = re.compile(r"<(/?)think(?:ing)?>", re.IGNORECASE)
# The closing tag is optional, because it is often the stop sequence and so is cut from the reply.
_ANSWER = re.compile(r"<answer>(.*?)(?=</?answer>|\Z)", re.IGNORECASE | re.DOTALL)
_BOXED = re.compile(r"\\boxed\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}")
_CLAUSE_END = re.compile(r"[.,;!?\n]|\b(?:so|because|since|therefore|but)\b", re.IGNORECASE)
# Beside one of these words, a card is named without being chosen.
_DOUBT = re.compile(
    r"\b(?:not|never|cannot|neither|nor|except|instead of|rather than|other than|(?:avoid|keep)\w*|sav(?:e|ing))\b"
    r"|n['\u2019]t\b",
    re.IGNORECASE,
)
_ALL_BUT = re.compile(r"\b(?:anything|everything|all|any card) but\b", re.IGNORECASE)
_OR_BEFORE = re.compile(r"(?:\bor|/)(?: the)?[\s*]*$", re.IGNORECASE)
_OR_AFTER = re.compile(r"[\s,*]*(?:or\b|/)", re.IGNORECASE)
# Aces that are also English words count as cards in a sentence only when they are written in capitals.
_ENGLISH_WORDS = ("as", "ah", "ad")
_NOT_IN_DECK = -1


class BadReplyError(ValueError):
    """A reply that plays no legal card. The message is written for the model, and never quotes the reply."""


class ReplyReader:
    """Finds the one card that a reply chooses. Which cards are legal plays no part in that."""

    def __init__(self, table: Table) -> None:
        self._names = table.description.card_names
        self._parse = CardParser(table)
        # A small deck's missing cards are recognised too, so that a reply which names one is not misread.
        self._mention = _mention_pattern(Table(table.game))

    def card_in(self, reply: str) -> int:
        """The card's id. Raises BadReplyError if the reply names no card, or does not clearly choose one."""
        text = _without_thinking(unicodedata.normalize("NFKC", reply))
        answers = [*_ANSWER.findall(text), *_BOXED.findall(text)] or [text]
        cards = {card for answer in answers for card in self._cards_named(_without_latex(answer))}
        if not cards:
            raise BadReplyError("Your reply names no card.")
        if len(cards) > 1:
            known = [self._names[card] for card in sorted(cards - {_NOT_IN_DECK})]
            others = ["one that is not in this deck"] if _NOT_IN_DECK in cards else []
            raise BadReplyError(f"Your reply names more than one card: {', '.join(known + others)}.")
        if _NOT_IN_DECK in cards:
            raise BadReplyError("Your reply names a card that is not in this deck.")
        return cards.pop()

    def _cards_named(self, text: str) -> list[int]:
        """The ids of the cards in a bare answer or in sentences."""
        if (card := self._card(text)) != _NOT_IN_DECK:
            return [card]
        cards = [self._card(found[0]) for found in self._mentions(text)]
        if len(set(cards)) == 1 and self._is_in_doubt(text):
            raise BadReplyError("Your reply names a card, but does not clearly choose it.")
        return cards

    def _mentions(self, text: str) -> list[re.Match[str]]:
        mentions = self._mention.finditer(text)
        return [found for found in mentions if found[0].isupper() or found[0].lower() not in _ENGLISH_WORDS]

    def _is_in_doubt(self, text: str) -> bool:
        """Whether the text rules its card out, as in "not R7", or offers another, as in "red 7 or 6"."""
        for found in self._mentions(text):
            just_before = text[max(0, found.start() - 20) : found.start()]
            if _OR_BEFORE.search(just_before) or _OR_AFTER.match(text, found.end()):
                return True
        clauses = _CLAUSE_END.split(_ALL_BUT.sub("not", text))
        return any(_DOUBT.search(clause) and self._mentions(clause) for clause in clauses)

    def _card(self, text: str) -> int:
        try:
            return self._parse(text)
        except ValueError:
            return _NOT_IN_DECK


def _mention_pattern(table: Table) -> re.Pattern[str]:
    """The spellings of a card that mean nothing else in a sentence. "3 red cards" and "a heart" are not among them."""
    appearance = table.description.appearance
    spellings = [spelling for rank in appearance.ranks for spelling in rank]
    suit = _any_of(name for each in appearance.suits for name in (each.name, each.name.removesuffix("s")))
    initial = _any_of(each.name[0] for each in appearance.suits)
    shape = _any_of(each.shape for each in appearance.suits)
    letter = _any_of(spelling for spelling in spellings if spelling.isalpha() and len(spelling) == 1)
    word = _any_of(spelling for spelling in spellings if spelling.isalpha() and len(spelling) > 1)
    rank = rf"(?:\d+|{word}|(?-i:{letter}))"
    forms = [
        rf"(?:\d+|{letter}){initial}",  # 10H, QS
        rf"{initial}[-_]?\d+|(?-i:{initial}) \d+",  # R7, R 7
        rf"{rank} ?{shape}|{shape} ?{rank}",
        rf"{rank} of {suit}",  # queen of spades
        rf"{suit}[ -]?{rank}",  # red 7
    ]
    # The apostrophes keep out the end of "it's" and "I'd".
    return re.compile(rf"(?<![^\W_])(?<!\w['\u2019])(?:{'|'.join(forms)})(?![^\W_])", re.IGNORECASE)


def _any_of(words: Iterable[str]) -> str:
    """A pattern for any of the words, the longest first. With no words it matches nothing."""
    return f"(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True))) or '(?!)'})"


def _without_thinking(reply: str) -> str:
    """Some chat templates open the <think> block themselves, and a reply that is cut short never closes it."""
    first, *rest = _THINK_TAG.split(reply)
    tags, texts = rest[::2], rest[1::2]
    kept = [] if tags[:1] == ["/"] else [first]
    kept += [text for slash, text in zip(tags, texts, strict=True) if slash]
    return "\n".join(kept)


def _without_latex(text: str) -> str:
    text = re.sub(r"\\(club|diamond|heart|spade)suit", r" of \1s", text)
    return re.sub(r" +", " ", re.sub(r"\\[a-zA-Z]+|[\\{}$]", "", text))
