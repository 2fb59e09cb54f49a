"""`glt replay`: a recorded or a fresh game as one HTML page."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import glt_env

from ..outputs import check_replaceable, write
from ..terminal import console, printable
from .flags import Placeholder, Positional, parse

REPLAY_PAGE = rb"(?s)<!doctype html>.*<title>Replay</title>"


@dataclass(kw_only=True, frozen=True)
class Options(glt_env.GameOptions):
    """Write a recorded game, or a fresh one between agents, as one HTML page that works offline."""

    record: Positional[Path | None] = None
    """A file of game records. Without one, the agents play a fresh game."""
    index: int | None = None
    """Which game of the file to show, counted from 0. The last is -1. By default, the first."""
    transfer: bool = False
    """Take a record that was played by other rules of its game, and score it by today's."""
    agents: Annotated[tuple[str, ...], Placeholder("AGENT")] = ()
    """For a fresh game: one agent for all the seats, or one for each. By default, the table's newest shipped policy."""
    seed: int | None = None
    """For a fresh game: fixes the deals and the agents' choices. By default, 0."""
    policy: Annotated[str | None, Placeholder("AGENT")] = None
    """The policy whose probabilities to show. By default, each policy in a fresh game shows its own, and the table's
    newest shipped policy covers the other seats."""
    search: Annotated[str | None, Placeholder("AGENT")] = None
    """A search agent: expert, pimc or ismcts. The page then shows each card's value, marks the mistakes, and can show
    where a seat should believe the unseen cards lie."""
    out: Path = Path("replay.html")
    """The page to write."""


def main(argv: list[str]) -> None:
    options = parse(Options, argv, "glt replay")
    if options.out.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"--out must end in .html, because the replay is a web page, but it is {options.out}")
    check_replaceable(options.out, "a replay page", REPLAY_PAGE)
    seed = options.seed or 0
    if options.record:
        record = _recorded(options, options.record)
        env = glt_env.env(**record.options)
        policies = _policies(options.policy, env, [])
    else:
        env, agents = _fresh_table(options, seed)
        policies = _policies(options.policy, env, agents)
        record = glt_env.play(agents, seat=None, seed=seed, **env.options)
    search = options.search and glt_env.make_agent(options.search, env, glt_env.derive_seed(seed, "search"))
    write(options.out, glt_env.replay_html(record, policies, search=search).encode())
    note = "" if any(policies) else " It shows no probabilities. To see some, give a --policy for this table."
    console().print(printable(f"Wrote {options.out}.{note}"))


def _recorded(options: Options, path: Path) -> glt_env.GameRecord:
    fresh_only = [name for name in ("agents", "seed", *vars(glt_env.GameOptions())) if name != "game"]
    if given := [name for name in fresh_only if getattr(options, name) not in (None, ())]:
        raise ValueError(f"--{given[0].replace('_', '-')} is for a fresh game. Leave it out when you replay a record.")
    record = glt_env.load_record(path, options.index or 0, transfer=options.transfer)
    if options.game not in (None, record.options["game"]):
        raise ValueError(f"--game is {options.game}, but the record is of {record.options['game']}. Leave --game out.")
    return record


def _fresh_table(options: Options, seed: int) -> tuple[glt_env.Env, list[glt_env.Agent]]:
    if options.index is not None:
        raise ValueError("--index picks a game from a file of records. Name the file, or leave --index out.")
    named = [spec for spec in (*options.agents, options.policy, options.search) if spec is not None]
    env = glt_env.env(**glt_env.game_options(*named, **options.given_game_options()))
    specs = options.agents * env.num_players if len(options.agents) == 1 else options.agents
    return env, [glt_env.make_agent(spec, env, seed) for spec in specs]


def _policies(spec: str | None, env: glt_env.Env, agents: Sequence[glt_env.Agent]) -> list[glt_env.Agent | None]:
    """A record's names are never taken as specs: opening a stranger's record must not import their module."""
    if spec is not None:
        named = glt_env.make_agent(spec, env, seed=0)
        if not isinstance(named, glt_env.Policy | glt_env.SearchAgent):
            raise ValueError(f"--policy takes ppo, cfr, a policy file or a run folder; {spec} has no probabilities")
        return [named] * env.num_players
    shipped = None
    with suppress(glt_env.NoPolicyError):
        shipped = glt_env.make_agent(glt_env.newest_policy(env), env)
    return [agent if isinstance(agent, glt_env.Policy) else shipped for agent in agents] or [shipped] * env.num_players
