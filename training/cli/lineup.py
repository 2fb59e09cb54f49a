"""The agents of the commands that play, show or analyse single games."""

from collections.abc import Sequence

import glt_env

from ..terminal import console


def default_player(env: glt_env.Env) -> str:
    """The table's newest policy. Where none is shipped it is `heuristic`, and the user is told."""
    try:
        return glt_env.newest_policy(env)
    except glt_env.NoPolicyError as error:
        console(stderr=True).print(f"{error.reason} Using the heuristic agent instead.")
        return "heuristic"


def shipped_policy(env: glt_env.Env) -> str | None:
    """The name of the table's newest policy, if it has one."""
    try:
        return glt_env.newest_policy(env)
    except glt_env.NoPolicyError:
        return None


def default_search(*envs: glt_env.Env) -> str:
    """`expert` if each of the tables has the shipped policy that it needs, and otherwise `pimc`."""
    return "expert" if all(map(shipped_policy, envs)) else "pimc"


def make_search(spec: str, env: glt_env.Env, seed: int) -> glt_env.SearchAgent:
    agent = glt_env.make_agent(spec, env, glt_env.derive_seed(seed, "search"))
    if not isinstance(agent, glt_env.SearchAgent):
        raise ValueError(f"--search takes expert, pimc or ismcts. {spec} does not search, so it cannot value cards.")
    return agent


def seat_agents(specs: Sequence[str], seats: int, env: glt_env.Env, seed: int, flag: str) -> list[glt_env.Agent]:
    """An agent for each of that many seats, from one spec for all or one for each."""
    if len(specs) not in (1, seats):
        wanted = "one agent" if seats == 1 else f"one agent or {seats}"
        raise ValueError(f"{flag} takes {wanted} at a table of {env.num_players}, not {len(specs)}")
    return [
        glt_env.make_agent(specs[seat % len(specs)], env, glt_env.derive_seed(seed, "agent", seat))
        for seat in range(seats)
    ]
