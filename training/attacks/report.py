"""What `exploit` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import glt_env
from glt_env.results.tables import figure

NASH_CONV, ENDGAME, BEST_RESPONSE, SEARCH = "NashConv", "endgame", "best response", "search"
LIKELIEST, SAMPLED, AS_IT_PLAYS = "likeliest card", "sampled", ""


class Finding(NamedTuple):
    """One measure of what a single player gains by deviating, in points a hand and averaged over the seats."""

    measure: str
    form: str
    """How the agent played: its likeliest card, or sampled. It is empty for an agent that is not a policy."""
    budget: str
    gain: float
    gain_low: float
    gain_high: float


@dataclass(frozen=True, repr=False)
class Exploitability(glt_env.Result):
    """What `exploit` found. A measure that was not taken has no entries."""

    agent: str
    sha256: str | None
    """The checksum of the agent's policy file, if it has one."""
    form: str
    """How the agent plays as it was given: "likeliest card", "sampled", or "" if it is not a policy."""
    options: dict[str, Any]
    """The game options."""
    nash_conv: "Mapping[str, glt_env.NashConv]"
    """By form. A policy has both forms."""
    endgame: "Mapping[str, glt_env.EndgameGain]"
    """By form. A policy has both forms."""
    attacks: "Mapping[str, glt_env.Summary]"
    """How "best response" and "search" did at a table of the agent."""
    steps: int | None
    """How long the best response was trained."""
    init: str | None
    """The policy that the attacks started from."""
    worlds: int | None
    """The search's worlds for each move."""
    run: Path | None
    """The best response's run folder."""
    notes: tuple[str, ...]
    """What a reader must know, such as why a measure was left out."""

    @property
    def findings(self) -> list[Finding]:
        """Every measure on one scale. NashConv is a sum over the players, so here it is divided by their number."""
        found = []
        for form, exact in self.nash_conv.items():
            gain = exact.nash_conv / len(exact.gains)
            found.append(Finding(NASH_CONV, form, "exact", gain, gain, gain))
        for form, late in self.endgame.items():
            low, high = max(late.gain_ci[0] - late.pruning_error, 0.0), late.gain_ci[1] + late.pruning_error
            found.append(Finding(ENDGAME, form, f"{late.tricks} tricks, {late.samples:,} hands", late.gain, low, high))
        for attack, summary in self.attacks.items():
            effort = f"{self.worlds:,} worlds" if attack == SEARCH else f"{self.steps:,} steps"
            budget = f"{effort}, {summary.games:,} games"
            found.append(Finding(attack, self.form, budget, summary.margin, *summary.margin_ci))
        return found

    @property
    def strongest(self) -> Finding:
        """The finding about the agent, as it was given, whose interval has the highest low end."""
        return max((found for found in self.findings if found.form == self.form), key=lambda found: found.gain_low)

    @property
    def lower_bound(self) -> float:
        """The low end of that interval, or zero if it is negative: copying the agent already gains nothing."""
        return max(self.strongest.gain_low, 0.0)

    def to_rows(self) -> list[dict[str, str | int | float | bool | None]]:
        """A row for each finding."""
        return [{"agent": self.agent, **found._asdict()} for found in self.findings]

    def __repr__(self) -> str:
        measure, gain = self.strongest.measure, figure(self.lower_bound, 3)
        amount = "exactly" if measure == NASH_CONV else "at least"
        return f"<Exploitability of {self.agent}: {amount} {gain} points a hand, by {measure}>"
