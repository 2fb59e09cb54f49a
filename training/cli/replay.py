"""`glt replay`: a recorded or a fresh game as one HTML page."""

from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path

import tyro

import glt_env

from ..terminal import console, printable
from .common import GameFlags, check_writable, parse
from .lineup import default_agent, seat_agents


@dataclass(kw_only=True)
class Options(GameFlags):
    """Write a recorded game, or a fresh one between agents, as one HTML page that works offline."""

    record: tyro.conf.Positional[Path | None] = None
    """A file of records. Without one, the agents play a fresh game."""
    index: int | None = None
    """Which game of the file, from 0; -1 is the last. By default, the first."""
    agents: tuple[str, ...] = ()
    """For a fresh game: one agent for all seats, or one for each. By default, ppo."""
    seed: int | None = None
    """For a fresh game: fixes the deals and the agents' choices. By default, 0."""
    policy: str | None = None
    """Whose probabilities to show. By default a fresh game's policies show their own, and ppo covers the rest."""
    out: Path = Path("replay.html")
    """The page to write."""


def main(argv: list[str]) -> None:
    options = parse(Options, argv, "glt replay")
    if options.out.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"--out must end in .html, so that it cannot replace a record or a policy, not {options.out}")
    check_writable(options.out)
    if options.record:
        record = _recorded(options, options.record)
        env = glt_env.env(**record.options)
        policies = _policies(options.policy, env, [None] * env.num_players)
    else:
        if options.index is not None:
            raise ValueError("--index picks a game from a file of records, but no file is named")
        env, seed = glt_env.env(**options.game_options(*options.agents, options.policy)), options.seed or 0
        agents = seat_agents(options.agents or [default_agent(env)], env.num_players, env, seed, "--agents")
        policies = _policies(options.policy, env, agents)
        record = _played(env, agents, glt_env.derive_seed(seed, "deals"))
    with glt_env.atomic_write(options.out) as file:
        file.write(glt_env.replay_html(record, policies).encode())
    note = "" if any(policies) else " It shows no probabilities: for those, name a --policy for this table."
    console().print(printable(f"Wrote {options.out}.{note}"))


def _recorded(options: Options, path: Path) -> glt_env.GameRecord:
    for name in ["agents", "seed", *(field.name for field in fields(GameFlags))]:
        if getattr(options, name) not in (None, ()):
            raise ValueError(f"--{name.replace('_', '-')} is for a fresh game, and a record fixes its own")
    records, index = glt_env.load_records(path), options.index or 0
    if not records:
        raise ValueError(f"{path} holds no games")
    if not -len(records) <= index < len(records):
        raise ValueError(f"--index must be from 0 to {len(records) - 1} for {path}, not {index}")
    return records[index]


def _played(env: glt_env.Env, agents: list[glt_env.Agent], seed: int) -> glt_env.GameRecord:
    seated, moves = dict(zip(env.possible_agents, agents, strict=True)), []
    env.reset(seed=seed)
    while not env.terminations[env.agent_selection]:
        moves.append(seated[env.agent_selection].act(env.observe(env.agent_selection)))
        env.step(moves[-1])
    return glt_env.GameRecord.from_seed(env.options, seed, moves, [agent.name for agent in agents])


def _policies(
    spec: str | None, env: glt_env.Env, agents: list[glt_env.Agent] | list[None]
) -> list[glt_env.Agent | None]:
    """A record's names are never taken as specs: opening a stranger's record must not import their module."""
    if spec is not None:
        policy = glt_env.make_agent(spec, env, seed=0)
        if not isinstance(policy, glt_env.Policy):
            raise ValueError(f"--policy takes ppo, a policy file or a run folder; {spec} has no probabilities")
        return [policy] * env.num_players
    shipped = None
    with suppress(ValueError):  # not every table has one
        shipped = glt_env.make_agent("ppo", env)
    return [agent if isinstance(agent, glt_env.Policy) else shipped for agent in agents]
