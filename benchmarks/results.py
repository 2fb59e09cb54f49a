"""What a benchmark returns."""

from dataclasses import dataclass, field
from statistics import median

STEPS_A_SECOND = "steps/s"


@dataclass(frozen=True)
class Reading:
    label: str
    values: list[float]
    """One for each round."""
    unit: str = STEPS_A_SECOND

    @property
    def median(self) -> float:
        return median(self.values)


@dataclass(frozen=True)
class Comparison:
    """Two readings taken in the same rounds, and the target for their ratio, if there is one."""

    ours: Reading
    other: Reading
    at_least: float | None = None
    under: float | None = None
    fault: str = ""
    """Why the target is missed whatever the ratio."""

    @property
    def ratio(self) -> Reading:
        return Reading("ratio", [a / b for a, b in zip(self.ours.values, self.other.values, strict=True)], "x")

    @property
    def met(self) -> bool | None:
        if self.at_least is not None:
            return not self.fault and self.ratio.median >= self.at_least
        if self.under is not None:
            return not self.fault and self.ratio.median < self.under
        return None


@dataclass(frozen=True)
class Result:
    comparisons: list[Comparison]
    notes: list[str] = field(default_factory=list)
    by_batch_size: dict[int, Reading] = field(default_factory=dict)
