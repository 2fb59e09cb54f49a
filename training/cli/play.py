"""`glt play`: a game in the terminal against any agents."""

import io
import secrets
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import glt_env

from .common import GameFlags, check_writable, parse
from .lineup import default_agent, seat_agents
from .terminal_game import TerminalGame


@dataclass(kw_only=True)
class Options(GameFlags):
    """Play a game in the terminal, seeing only what your seat may."""

    against: tuple[str, ...] = ()
    """One agent for all the other seats, or one for each, clockwise from your left. By default, ppo."""
    seat: int = 0
    """Your seat, from 0. The last seat deals first."""
    hint: str | None = None
    """The agent that gives hints. By default, ppo."""
    seed: int | None = None
    """Fixes the deals and the agents' choices. By default it is drawn at random, and shown."""
    record: Path | None = None
    """Add the game to this file of records, even if you leave before the end."""


def main(argv: list[str]) -> None:
    options = parse(Options, argv, "glt play")
    env = glt_env.env(**options.game_options(*options.against, options.hint), render_mode="ansi")
    if not 0 <= options.seat < env.num_players:
        raise ValueError(f"--seat must be from 0 to {env.num_players - 1}, not {options.seat}")
    if options.record:
        check_writable(options.record)
        _earlier_games(options.record)  # if that file holds something else, say so now
    seed = secrets.randbelow(10**6) if options.seed is None else options.seed
    default = "" if options.against and options.hint else default_agent(env)
    opponents = seat_agents(options.against or [default], env.num_players - 1, env, seed, "--against")
    adviser = glt_env.make_agent(options.hint or default, env, glt_env.derive_seed(seed, "hint"))

    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a terminal without Unicode may still be sent some
    game = TerminalGame(env, glt_env.derive_seed(seed, "deals"), options.seat, opponents, adviser)
    game.say(f"You are in seat {options.seat}, and the seed is {seed}.")
    try:
        with suppress(KeyboardInterrupt, EOFError):
            game.run()
    finally:
        record = game.record()
        if options.record and record.moves:
            glt_env.save_records(options.record, [*_earlier_games(options.record), record])
    if not record.finished:
        game.say("\nYou left the game.")
    if options.record and record.moves:
        game.say(f"The game is saved in {options.record}.")


def _earlier_games(path: Path) -> list[glt_env.GameRecord]:
    return glt_env.load_records(path) if path.exists() else []
