"""Which measures `exploit` takes and with what budgets, all checked before any work starts."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple, get_args

import glt_env
from glt_env._checks import whole_number

from ..config.agents import names_a_shipped_policy
from ..config.games import reads_totals

Measure = Literal["nash-conv", "endgame", "best-response", "search"]
MEASURES: tuple[Measure, ...] = get_args(Measure)


class _Setting(NamedTuple):
    used_by: tuple[Measure, ...]
    default: int | None = None
    limit: int | None = None


# The arguments of `exploit` that belong to particular measures. Together they are its budget.
_SETTINGS = {
    "tricks": _Setting(("endgame",)),
    "samples": _Setting(("endgame",), 1000, 10**8),
    "steps": _Setting(("best-response",), 3_000_000, 10**15),
    "init": _Setting(("best-response", "search")),
    "worlds": _Setting(("search",), 64, 100_000),
    "games": _Setting(("best-response", "search"), limit=100_000),
}


def chosen_measures(only: Sequence[str] | str | None, budget: Mapping[str, Any], solvable: bool) -> list[Measure]:
    """Those named in `only`. By default, NashConv on a small deck, with any measure that was given a budget."""
    users = {name: _SETTINGS[name].used_by for name, value in budget.items() if value is not None}
    if only is None:
        if not solvable:
            return ["endgame", "best-response", "search"]
        wanted: set[str] = {"nash-conv", *(measures[0] for measures in users.values())}
        if "search" in wanted:
            wanted.add("best-response")  # no policy is shipped for a small deck, and search needs one
    else:
        wanted = {only} if isinstance(only, str) else set(only)
        if not wanted or not wanted <= set(MEASURES):
            raise ValueError(f"only takes one or more of {', '.join(MEASURES)}, not {only!r}")
        for name, measures in users.items():
            if not wanted & set(measures):
                raise ValueError(
                    f"{name} is used only by {' or '.join(measures)}. Add that to the measures, or leave {name} out."
                )
    return [measure for measure in MEASURES if measure in wanted]


def those_that_fit(
    measures: list[Measure], trials: Mapping[Measure, Callable[[], object]], budget: Mapping[str, Any], by_default: bool
) -> tuple[list[Measure], list[str]]:
    """Try each measure in a small way, so that none fails only after the training. Returns those left, and notes.

    One that the game does not allow is an error if it was asked for, by name or with a budget that only it uses.
    """
    notes = {}
    for measure in measures:
        try:
            trials.get(measure, lambda: None)()
        except ValueError as error:
            own = [value for name, value in budget.items() if _SETTINGS[name].used_by == (measure,)]
            if not by_default or any(value is not None for value in own):
                raise
            notes[measure] = f"The {measure} measure was left out: {error}"
    return [measure for measure in measures if measure not in notes], list(notes.values())


def filled_in(
    given: Mapping[str, Any], measures: Sequence[Measure], agent: "glt_env.AgentLike", game: dict[str, Any]
) -> dict[str, Any]:
    """The budget, checked, and with the defaults of the chosen measures."""
    budget = dict(given)
    for name, (used_by, default, limit) in _SETTINGS.items():
        value = given[name]
        if value is None and set(used_by) & set(measures):
            budget[name] = starting_policy(agent, game) if name == "init" else default
        elif value is not None and limit:
            budget[name] = whole_number(name, value, 1, limit)
    if "search" in measures and budget["init"] is None and "best-response" not in measures:
        raise ValueError("search needs a policy, and none is shipped for this game. Give init, or add best-response.")
    return budget


def starting_policy(agent: "glt_env.AgentLike", game: dict[str, Any]) -> str | None:
    """The agent's own policy, if it is a standard network that ignores the totals; otherwise ppo, if there is one."""
    if isinstance(agent, str | os.PathLike | glt_env.AgentSpec):
        spec = glt_env.AgentSpec.parse(agent)
        if names_a_shipped_policy(spec) and "transfer" not in spec.options:
            return spec.target
        if spec.kind == "path" and not spec.options.keys() & {"network", "transfer"}:
            file = glt_env.PolicyFile.load(spec.target)
            if "value.weight" in file.weights and not reads_totals(file.game_options):
                return spec.target
    with suppress(glt_env.NoPolicyError):
        glt_env.PolicyFile.shipped(**game)
        return "ppo"
    return None
