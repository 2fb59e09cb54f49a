"""The agents of the commands that play, show or analyse single games."""

from collections.abc import Mapping, Sequence

import glt_env

from ..terminal import console


def default_player(env: glt_env.Env) -> str:
    """The table's newest policy. Where none is shipped it is the best agent that needs none, and the user is told."""
    try:
        return glt_env.newest_policy(env)
    except glt_env.NoPolicyError as error:
        name = next(name for name in ("heuristic", "pimc", "random") if can_play(name, env))
        console(stderr=True).print(f"{error.reason} Using the {name} agent instead.")
        return name


def can_play(name: str, env: glt_env.Env) -> bool:
    try:
        glt_env.make_agent(name, env)
    except ValueError:
        return False
    return True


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


def begin(env: glt_env.Env, seed: int, seated: Mapping[str, glt_env.Agent]) -> None:
    """Start a game, and tell the agents that remember."""
    env.reset(seed=seed)
    for agent in seated.values():
        if isinstance(agent, glt_env.StatefulAgent):
            with _code_of(agent):
                agent.begin_game()


def choice_of(agent: glt_env.Agent, env: glt_env.Env) -> int:
    """The agent's action for the player on turn."""
    with _code_of(agent):
        return agent.act(env.observe(env.agent_selection))


def step(env: glt_env.Env, seated: Mapping[str, glt_env.Agent], action: int) -> None:
    """Make a move, and show a hand that it finishes to the agents that remember."""
    for player, agent in seated.items():
        if isinstance(agent, glt_env.StatefulAgent):
            with _code_of(agent):
                agent.before_step(env, player, action)
    env.step(action)


def _code_of(agent: glt_env.Agent) -> glt_env.UserCode:
    return glt_env.UserCode(f"the agent {agent.name}")
