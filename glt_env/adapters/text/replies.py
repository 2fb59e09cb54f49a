"""Reading the choice out of a language model's reply, without ever guessing.

The prompt states the rule: put the choice in tags, or else name nothing but it, alone or after "I play". So we look
for a choice, and never for the many ways in which a card can be named without being chosen.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from ...display.names import parser_for
from ...games.table import Table

_THINK_TAG = re.compile(r"[<\[](/?)(?:think(?:ing)?|thought|reasoning)[>\]]", re.IGNORECASE)
_ANSWER = re.compile(r"<answer>(.*?)(</answer>|(?=<answer>)|\Z)", re.IGNORECASE | re.DOTALL)
_BOXED = re.compile(r"\\boxed\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<![:\s])[^\S\n]*\n\s*")
_CHOICE = re.compile(
    r"""
    (?: (?: (?: ^ | [,;:]\ | \b(?:so|and|but|therefore|I\ think)\  )
            (?: I (?:'ll | \ will | (?:'d|\ would|\ should) (?:\ like\ to)? (?!.*\b(?:but|if)\b)
                    | '?\ ?a?m (?:\ going\ to)? | \ (?:must | (?:have|want|choose|decide)\ to) )?\  | let's\ )
          | (?: ^ | \bso,?\ ) (?!\w+ing) )  # an order, as in "Play R7"
        (?:play|lead|choose|pick|select|discard|pass|bid|(?:play|lead|pass|bidd)ing
          | (?:go|going|lead|follow(?:\ suit)?)\ with) :?[ ]
      | (?: ^ | [,;]\ | \bso\ ) (?:my\ |the\ )? (?:final\ |best\ )?
        (?:answer|choice|card|move|play|bid) (?:\ is:?|:)[ ]
    )
    (?:the\ |my\ )? (?:card\ )? § (?:\ (?:card|tricks?|now|here|(?:in\ )?this\ (?:turn|trick|time)))?
    (?: [.!]*$
      | [\ ,;:(\u2013\u2014-]+ (?:because|since|as|to|for|so|which|it|my|the|[a-z]+ing|and(?!\ then)|in\ order)\b )
    # With no "I", the card may be the subject of a verdict, as in "R7 to start would be a mistake".
    | (?: ^ | \b(?:so|ok|okay),?\ ) (?:(?:play|lead|pass|bidd)ing\ | going\ with\ )? (?:the\ )? §
      (?: [.!]*$ | [\ ,(]+ (?:because|since|as\ (?:it|I))\b )
    | (?: ^ | ,\ ) (?:the\ )? § \ (?: it\ is | is\ my\ (?:answer|choice|move|play|bid) ) \b
    """,
    re.IGNORECASE | re.VERBOSE,
)
"""A sentence that chooses, in which § stands for the card or the bid. A reason may come before or after the choice."""
_SUPPOSING = re.compile(r"(?i)\?$|\b(?:if|unless|when|suppos\w+|later|next)\b(?!.*\b(?:so|therefore)\b.*§).*§")
_SECOND_THOUGHT = re.compile(r"(?i)(?:no[,.!]|(?:wait|hm+|actually|but|however|or|maybe|on second)\b)")
_NUMBERS: tuple[str, ...] = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_NUMBERS += ("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen")
_BID = re.compile(rf"(?<![\w.-])(?:[0-9]{{1,4}}|nil|{'|'.join(_NUMBERS)})\b", re.IGNORECASE)
_AFTER_BID = re.compile(r"\bbid(?:ding| of| is|:)? $", re.IGNORECASE)
# Names that are also English words count as cards in a sentence only when they are written in capitals.
_ENGLISH_WORD = re.compile("a[dhmnst]|b[ey]|[dgnst]o|i[fnst]|m[ey]|o[fknr]|u[ps]|[hw]e")
_UNKNOWN = -1


class BadReplyError(ValueError):
    """A reply that chooses nothing. The message is written for the model, and never quotes the reply."""


class ReplyReader:
    """Finds the one card or bid that a reply chooses. Which of them are legal plays no part in that."""

    def __init__(self, table: Table) -> None:
        self._names = table.description.card_names
        self._parse = parser_for(table).card
        # A small deck's missing cards are recognised too, so that a reply which names one is not misread.
        usual = table.replace(num_players=None, num_hands=1, **dict.fromkeys(table.variant))
        self._mention = re.compile("|".join(map(_mention_pattern, (table, usual))), re.IGNORECASE)

    def choice_in(self, reply: str, bidding: bool = False) -> int:
        """A card's id, or the number bid. Raises BadReplyError unless the reply chooses exactly one."""
        text, noun = _without_thinking(unicodedata.normalize("NFKC", reply)), "bid" if bidding else "card"
        answers = list(self._tagged(text, bidding)) or [self._plain(text)]
        readings = [self._read(answer, bidding) for answer in answers]
        named = {choice for choices, _ in readings for choice in choices}
        if not named:
            raise BadReplyError(f"Your reply names no {noun}." if reply.strip() else "Your reply is empty.")
        if len(named) > 1:
            known = [str(choice) if bidding else self._names[choice] for choice in sorted(named - {_UNKNOWN})]
            others = ["one that is not in this deck"] if _UNKNOWN in named else []
            raise BadReplyError(f"Your reply names more than one {noun}: {', '.join(known + others)}.")
        if _UNKNOWN in named:
            raise BadReplyError("Your reply names a card that is not in this deck.")
        if not all(chooses for _, chooses in readings):
            raise BadReplyError(f"Your reply names a {noun}, but does not clearly choose it.")
        return named.pop()

    def _tagged(self, text: str, bidding: bool) -> Iterator[str]:
        """The contents of the tags that name something. Models also just speak of the tags, as our prompt does."""
        for tag in _ANSWER.finditer(text):
            answer = self._plain(tag[1])
            # The closing tag is often the stop sequence, so the last tag need not be closed.
            start = answer if tag[2] else _SENTENCE_END.split(answer)[0]
            if self._read(start, bidding)[1] or (self._mentions(start, bidding) and (tag[2] or tag.end() == len(text))):
                yield answer
        for answer in map(self._plain, _BOXED.findall(text)):
            if self._read(answer, bidding)[1] or self._mentions(answer, bidding):
                yield answer

    def _read(self, text: str, bidding: bool) -> tuple[set[int], bool]:
        """The cards or bids that the text names, and whether it chooses one."""
        if not bidding and (card := self._card(text)) != _UNKNOWN:
            return {card}, True  # alone, a card can have any spelling
        named, chooses, sentences = set(), False, _SENTENCE_END.split(text)
        for place, sentence in enumerate(sentences):
            sentence = " ".join(sentence.split())
            chooses = chooses and not _SECOND_THOUGHT.match(sentence)
            # Reasoning that breaks off in the middle of a sentence had not reached its choice.
            is_cut_off = 0 < place < len(sentences) - 1 and not text.endswith((".", "!", ")"))
            for start, end, choice in self._mentions(sentence, bidding):
                before = sentence[max(start - 200, 0) : start]
                marked = f"{before}§{sentence[end : end + 200]}"
                is_choice = bool(_CHOICE.search(marked)) and not _SUPPOSING.search(marked) and not is_cut_off
                chooses = chooses or is_choice
                if is_choice or not bidding or _AFTER_BID.search(before):  # other numbers count other things
                    named.add(choice)
        return named, chooses

    def _mentions(self, text: str, bidding: bool) -> list[tuple[int, int, int]]:
        """The start, the end and the meaning of each word that could be a card or a bid."""
        if bidding:
            return [(*found.span(), _number(found[0].lower())) for found in _BID.finditer(text)]
        mentions = self._mention.finditer(text)
        cards = [found for found in mentions if found[0].isupper() or not _ENGLISH_WORD.fullmatch(found[0].lower())]
        return [(*found.span(), self._card(found[0])) for found in cards]

    def _plain(self, text: str) -> str:
        """Without LaTeX, Markdown, quotation marks or tags."""
        if text.strip() in self._names:  # a user's deck may have any character for a rank
            return text.strip()
        text = re.sub(r"\\(club|diamond|heart|spade)suit", r" of \1s", text).replace("\u2019", "'")
        markup = r"""\\[a-zA-Z]+|[\\{}$*`"\[\]\u201c\u201d\ufe0e\ufe0f§#]|\b_|_\b|\B'|'\B|</?answer>"""
        return re.sub(markup, "", text, flags=re.IGNORECASE).strip()

    def _card(self, text: str) -> int:
        try:
            return self._parse(text)
        except ValueError:
            return _UNKNOWN


def _number(word: str) -> int:
    return int(word) if word.isdecimal() else _NUMBERS.index(word.replace("nil", "zero"))


def _mention_pattern(table: Table) -> str:
    """The spellings of a card that mean nothing else in a sentence. "3 red cards" and "a heart" are not among them."""
    appearance = table.description.appearance
    spellings = [spelling for rank in appearance.ranks for spelling in rank]
    suit = _any_of(name for each in appearance.suits for name in (each.name, each.name.removesuffix("s")))
    initial = _any_of(each.name[0] for each in appearance.suits)
    shape = _any_of(each.shape for each in appearance.suits if not each.shape.isalpha())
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
    return rf"(?<![^\W_])(?<!\w['\u2019])(?:{'|'.join(forms)})(?![^\W_])"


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
