"""Which measures `exploit` takes and with what budgets, all checked before any work starts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import Any, Literal, get_args

import glt_env

from .trained import starting_policy

Measure = Literal["nash-conv", "endgame", "best-response", "search"]
MEASURES: tuple[Measure, ...] = get_args(Measure)

DEFAULT_SAMPLES, DEFAULT_STEPS, DEFAULT_WORLDS = 1000, 3_000_000, 64

_USED_BY: dict[str, tuple[Measure, ...]] = {
    "tricks": ("endgame",),
    "samples": ("endgame",),
    "steps": ("best-response",),
    "init": ("best-response", "search"),
    "worlds": ("search",),
    "games": ("best-response", "search"),
}
_LIMITS = {"samples": 10**8, "steps": 10**15, "worlds": 100_000, "games": 100_000}


@dataclass(frozen=True, kw_only=True)
class Budget:
    """The arguments of `exploit` that belong to particular measures. None means that one was not given."""

    tricks: int | None
    samples: int | None
    steps: int | None
    init: str | None
    worlds: int | None
    games: int | None

    @property
    def given(self) -> list[str]:
        return [field.name for field in fields(self) if getattr(self, field.name) is not None]


def chosen_measures(only: Sequence[str] | str | None, budget: Budget, game: Mapping[str, Any]) -> tuple[Measure, ...]:
    """Those named in `only`. By default, NashConv on a small deck, with any measure that was given a budget."""
    if only is None:
        if not glt_env.game_size(**game).solvable:
            return ("endgame", "best-response", "search")
        wanted: set[str] = {"nash-conv", *(_USED_BY[name][0] for name in budget.given)}
        if "search" in wanted:
            wanted.add("best-response")  # no policy is shipped for a small deck, and search needs one
    else:
        wanted = {only} if isinstance(only, str) else set(only)
        if not wanted or not wanted <= set(MEASURES):
            raise ValueError(f"only takes one or more of {', '.join(MEASURES)}, not {only!r}")
        for name in budget.given:
            if not wanted & set(_USED_BY[name]):
                users = " or ".join(_USED_BY[name])
                raise ValueError(f"{name} is used only by {users}. Add that to the measures, or leave {name} out.")
    return tuple(measure for measure in MEASURES if measure in wanted)


def filled_in(budget: Budget, measures: Sequence[Measure], agent: "glt_env.AgentLike", game: dict[str, Any]) -> Budget:
    """The budget, checked, and with the defaults of the chosen measures."""
    for name, limit in _LIMITS.items():
        value = getattr(budget, name)
        if value is not None and (
            isinstance(value, bool) or not isinstance(value, Integral) or not 1 <= int(value) <= limit
        ):
            raise ValueError(f"{name} must be a whole number from 1 to {limit:,}, not {value!r}")
    if "endgame" in measures:
        budget = replace(budget, samples=budget.samples or DEFAULT_SAMPLES)
    if "best-response" in measures:
        budget = replace(budget, steps=budget.steps or DEFAULT_STEPS)
    if "best-response" in measures or "search" in measures:
        budget = replace(budget, init=budget.init or starting_policy(agent, game))
    if "search" in measures:
        budget = replace(budget, worlds=budget.worlds or DEFAULT_WORLDS)
        if budget.init is None and "best-response" not in measures:
            raise ValueError(
                "search needs a policy, and none is shipped for this game. Give init, or add best-response."
            )
    return budget
