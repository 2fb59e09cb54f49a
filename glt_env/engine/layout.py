"""Where each named field lies in a flat observation or state."""

import math
from collections.abc import Sequence
from typing import NamedTuple


class FieldSpec(NamedTuple):
    name: str
    shape: tuple[int, ...]
    group: str
    meaning: str


class Field(NamedTuple):
    """Where a field lies in an observation or a state.

    To read it, take `array[..., field.slice].reshape(*array.shape[:-1], *field.shape)`.
    """

    slice: slice
    shape: tuple[int, ...]


class Layout:
    """The fields of a flat array, in order. A field with no entries at this table is left out."""

    def __init__(self, specs: Sequence[FieldSpec]) -> None:
        self.specs = [spec for spec in specs if math.prod(spec.shape)]
        self.fields: dict[str, Field] = {}
        self.groups: dict[str, tuple[str, ...]] = {}
        self.size = 0
        for spec in self.specs:
            start = self.size
            self.size += math.prod(spec.shape)
            self.fields[spec.name] = Field(slice(start, self.size), spec.shape)
            self.groups[spec.group] = (*self.groups.get(spec.group, ()), spec.name)
