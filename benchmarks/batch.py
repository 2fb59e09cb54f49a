"""The batch environment: beside its peers, on two threads, and as it grows."""

import tracemalloc
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.resources import files

import glt_env

from . import peers
from .results import Comparison, Reading, Result
from .timing import Effort, Work, race

GAMES = 4096
SIZES = (1_000, 3_000, 10_000, 30_000, 100_000)
STEPS_IN_A_CHUNK = 500_000


def batch(effort: Effort) -> Result:
    """4,096 games of three-player Good Little Tricks on one core, beside the peers' nearest card games.

    Ours is `batch_env(copy=False)` with whole games and restarts. Each step writes every observation and mask, and the
    `random` agent picks the cards. Every move counts, forced or not, on all sides. `peers.py` has the peers' loops.

    With `features=False` an observation is the history alone. That is the like-for-like row, because OpenSpiel's tensor
    has no derived features either.
    """
    ours, lean, hearts, leduc, mahjong = race(
        {
            f"glt-env, batch of {GAMES:,}": _play,
            f"glt-env, batch of {GAMES:,}, features=False": partial(_play, features=False),
            "OpenSpiel hearts": partial(peers.openspiel_game, "hearts"),
            "Pgx leduc_holdem": partial(peers.pgx_game, "leduc_holdem", GAMES),
            "Pgx sparrow_mahjong": partial(peers.pgx_game, "sparrow_mahjong", GAMES),
        },
        effort,
    )
    return Result([Comparison(lean, hearts), *(Comparison(ours, peer) for peer in (hearts, leduc, mahjong))])


def games(effort: Effort) -> Result:
    """The loop of `batch` in each declared game, beside the same game in OpenSpiel, on one core.

    The last row is a copy of our file for Hearts, registered under another name as a user would, beside the original.
    """
    comparisons = []
    for game in ("bridge", "skat", "euchre", "spades", "oh_hell", "hearts"):
        contenders: dict[str, Callable[[], Work]] = {
            f"glt-env {game}, features=False": partial(_play, features=False, game=game),
            f"glt-env {game}": partial(_play, game=game),
            f"OpenSpiel {game}": partial(peers.openspiel_game, game),
        }
        if game == "bridge":
            contenders["Pgx bridge_bidding"] = partial(peers.pgx_game, "bridge_bidding", GAMES)
        lean, full, peer, *others = race(contenders, effort)
        comparisons += [Comparison(lean, peer), *(Comparison(full, other) for other in (peer, *others))]
    copied, original = race({"A user's copy of hearts": _play_a_copy, "hearts": partial(_play, game="hearts")}, effort)
    return Result([*comparisons, Comparison(copied, original)])


def threads(effort: Effort) -> Result:
    """The loop of `batch` on two Python threads, each with its own 4,096 games, beside one thread. Two cores."""
    two, one = race({"glt-env, two threads": _play_on_two_threads, "One thread": _play}, effort, cores=2)
    return Result([Comparison(two, one)])


def scaling(effort: Effort) -> Result:
    """The loop of `batch` from 1,000 to 100,000 games, on one core.

    The ratio is the cost of one game's step in the largest batch to that in the smallest. Memory is all that a batch
    holds after a reset, its output arrays included, as `tracemalloc` sees it.
    """
    rates = race({f"{games:,} games": partial(_play, games) for games in SIZES}, effort)
    costs = [Reading(rate.label, [1e9 / value for value in rate.values], "ns/step") for rate in rates]
    memory = ", ".join(f"{_bytes_for_each_game(game):,.0f} bytes in {game}" for game in ("glt", "greem"))
    notes = [
        "Cost of a step: " + ", ".join(f"{cost.median:.0f} ns at {cost.label}" for cost in costs) + ".",
        f"Memory for each game: {memory}.",
    ]
    return Result([Comparison(costs[-1], costs[0])], notes, dict(zip(SIZES, costs, strict=True)))


def _play(games: int = GAMES, rank: int = 0, features: bool = True, game: str = "glt") -> Iterator[int]:
    env = glt_env.batch_env(games, game, copy=False, features=features)
    agent = glt_env.make_agent("random", env, seed=rank)
    step, steps = env.reset(seed=glt_env.derive_seed(0, "benchmark", rank)), STEPS_IN_A_CHUNK // games
    while True:
        for _ in range(steps):
            step = env.step(agent.act_batch(step.observation, step.action_mask))
        yield steps * games


def _play_a_copy() -> Work:
    source = files("glt_env").joinpath("games/hearts.py").read_text(encoding="utf-8")
    exec(source.replace("def hearts(", "def my_hearts("), {"__name__": "my_hearts"})
    return _play(game="my_hearts")


def _play_on_two_threads() -> Work:
    loops = [_play(rank=rank) for rank in range(2)]
    with ThreadPoolExecutor(len(loops)) as pool:
        while True:
            yield sum(pool.map(next, loops))


def _bytes_for_each_game(game: str) -> float:
    glt_env.batch_env(1, game).reset()  # so that imports and compiled code are not counted
    tracemalloc.start()
    env = glt_env.batch_env(SIZES[-1], game, copy=False)
    env.reset(seed=0)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return held / len(env)
