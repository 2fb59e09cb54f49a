"""Agents for the commands that show a single game."""

from collections.abc import Sequence

import glt_env

from ..terminal import console


def default_agent(env: glt_env.Env) -> str:
    """`ppo` where a policy is shipped for the table. Elsewhere `heuristic`, and the user is told."""
    try:
        glt_env.make_agent("ppo", env)
    except ValueError as error:
        reason = str(error).partition(" Train one")[0]
        console(stderr=True).print(f"{reason}\nThe heuristic stands in for ppo.")
        return "heuristic"
    return "ppo"


def seat_agents(specs: Sequence[str], seats: int, env: glt_env.Env, seed: int, flag: str) -> list[glt_env.Agent]:
    """An agent for each of that many seats, from one spec for all or one for each."""
    if len(specs) not in (1, seats):
        wanted = "one agent" if seats == 1 else f"one agent or {seats}"
        raise ValueError(f"{flag} takes {wanted} at a table of {env.num_players}, not {len(specs)}")
    return [
        glt_env.make_agent(specs[seat % len(specs)], env, glt_env.derive_seed(seed, "agent", seat))
        for seat in range(seats)
    ]
