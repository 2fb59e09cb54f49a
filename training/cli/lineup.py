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


class SeatedGame:
    """One game from its seed, with agents in some or all of the seats. Those that remember are kept informed."""

    def __init__(self, env: glt_env.Env, seed: int, agents: Mapping[str, glt_env.Agent]) -> None:
        self.env, self.seed, self.agents = env, glt_env.derive_seed(seed, "deals"), agents
        self._stateful = {player: agent for player, agent in agents.items() if isinstance(agent, glt_env.StatefulAgent)}
        self.moves: list[int] = []
        self.go_back(0)

    def go_back(self, moves: int) -> None:
        """Start again, and make that many of the moves once more."""
        kept, self.moves = self.moves[:moves], []
        self.env.reset(seed=self.seed)
        for agent in self._stateful.values():
            with _code_of(agent):
                agent.begin_game()
        for action in kept:
            if self.env.agent_selection in self._stateful:
                self.choice()  # so that it remembers this turn again
            self.play(action)

    def choice(self, adviser: glt_env.Agent | None = None) -> int:
        """What the agent on turn would do, or an adviser in its place."""
        agent = self.agents[self.env.agent_selection] if adviser is None else adviser
        with _code_of(agent):
            return agent.act(self.env.observe(self.env.agent_selection))

    def play(self, action: int) -> None:
        for player, agent in self._stateful.items():
            with _code_of(agent):
                agent.before_step(self.env, player, action)
        self.env.step(action)
        self.moves.append(action)

    def names(self, person: str = "human") -> list[str]:
        return [self.agents[player].name if player in self.agents else person for player in self.env.possible_agents]

    def record(self) -> glt_env.GameRecord:
        return glt_env.GameRecord.from_seed(self.env.options, self.seed, self.moves, self.names())


def _code_of(agent: glt_env.Agent) -> glt_env.UserCode:
    return glt_env.UserCode(f"the agent {agent.name}")
