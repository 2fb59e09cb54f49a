"""`glt play`: a game in the terminal against any agents."""

import io
import secrets
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import glt_env

from .flags import Placeholder, parse
from .interrupts import SAVING
from .lineup import default_player, default_search, make_search, seat_agents
from .terminal_game import TerminalGame


@dataclass(kw_only=True, frozen=True)
class Options(glt_env.GameOptions):
    """Play a game in the terminal. You see only what your seat would see."""

    against: Annotated[tuple[str, ...], Placeholder("AGENT")] = ()
    """One agent for all the other seats, or one for each, clockwise from your left. By default, the table's newest
    shipped policy."""
    seat: int = 0
    """Your seat, counted from 0. The last seat deals first."""
    hint: Annotated[str | None, Placeholder("AGENT")] = None
    """The agent whose card a hint shows. By default, the table's newest shipped policy."""
    search: Annotated[str | None, Placeholder("AGENT")] = None
    """The search agent that values the cards in hints and reviews. By default it is the --hint agent if that one
    searches, and otherwise expert, or pimc at a table with no shipped policy."""
    review: bool = False
    """List your costliest decisions when the game ends."""
    seed: int | None = None
    """Fixes the deals and the agents' choices. By default it is drawn at random, and shown."""
    record: Path | None = None
    """Add the game to this file of records, even if you leave before the end."""


def main(argv: list[str]) -> None:
    options = parse(Options, argv, "glt play")
    if options.record:
        glt_env.append_records(options.record, [])  # if the file cannot take the game, say so before it is played
    seed = secrets.randbelow(10**6) if options.seed is None else options.seed
    game = _new_game(options, seed)

    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a terminal without Unicode may still be sent some
    game.say(f"You are in seat {options.seat}, and the seed is {seed}.")
    interrupted = False
    try:
        with suppress(EOFError):
            game.run()
    except KeyboardInterrupt:
        interrupted = True
    finally:
        with SAVING:
            _finish(game, options.record)
    if options.review and not interrupted:
        game.review()


def _new_game(options: Options, seed: int) -> TerminalGame:
    named = [spec for spec in (*options.against, options.hint, options.search) if spec is not None]
    env = glt_env.env(**glt_env.game_options(*named, **options.given_game_options()), render_mode="ansi")
    if not 0 <= options.seat < env.num_players:
        raise ValueError(f"--seat must be from 0 to {env.num_players - 1}, not {options.seat}")
    against, hint = options.against, options.hint
    if not against or hint is None:
        default = default_player(env)
        against = against or (default,)
        hint = default if hint is None else hint
    opponents = seat_agents(against, env.num_players - 1, env, seed, "--against")
    adviser = glt_env.make_agent(hint, env, glt_env.derive_seed(seed, "hint"))
    if options.search is None and isinstance(adviser, glt_env.SearchAgent):
        searcher = adviser
    else:
        searcher = make_search(default_search(env) if options.search is None else options.search, env, seed)
    return TerminalGame(env, glt_env.derive_seed(seed, "deals"), options.seat, opponents, adviser, searcher)


def _finish(game: TerminalGame, path: Path | None) -> None:
    record = game.record()
    if not record.finished:
        game.say("\nYou left the game.")
    if path and record.moves:
        count = glt_env.append_records(path, [record])
        game.say(f"The game is saved in {path}, which now holds {count:,} {'game' if count == 1 else 'games'}.")
