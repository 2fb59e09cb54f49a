"""The options of GREEM: the two questions that its designer leaves open."""

from dataclasses import dataclass, field

from ...engine.options import choice


@dataclass(frozen=True, kw_only=True)
class GreemOptions:
    reveal_trump: bool | None = field(default=None, metadata=choice(False, True))
    """GREEM: each trick's Scoring Deck card is turned up before the lead, and its suit is trump. Off by default."""
    tie_rule: str | None = field(default=None, metadata=choice("share", "longest_suit"))
    """GREEM: how a hand is scored when suits tie in the Scoring Deck: share (the default) or longest_suit."""
