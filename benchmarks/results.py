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
    """Two readings taken in the same rounds."""

    ours: Reading
    other: Reading

    @property
    def ratio(self) -> Reading:
        return Reading("ratio", [a / b for a, b in zip(self.ours.values, self.other.values, strict=True)], "x")


@dataclass(frozen=True)
class Result:
    comparisons: list[Comparison]
    notes: list[str] = field(default_factory=list)
    by_batch_size: dict[int, Reading] = field(default_factory=dict)
