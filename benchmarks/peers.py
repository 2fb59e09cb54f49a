"""Random play in other libraries' card games, each through its fastest documented path."""

import random
import tempfile
from itertools import product
from typing import Any

import numpy as np

import glt_env

from .double_dummy import STRAINS
from .timing import Work

# For each game: its parameters, its chance moves before the deal, the cards dealt, and whether it has perfect recall.
_OPENSPIEL_GAMES: dict[str, tuple[dict[str, int], int, int, bool]] = {
    "hearts": ({}, 1, 52, True),
    "oh_hell": ({"players": 4, "num_tricks_fixed": 7}, 2, 29, True),
    "spades": ({}, 0, 52, False),
    "euchre": ({}, 1, 21, True),
    "skat": ({}, 0, 32, False),
    "bridge": ({"use_double_dummy_result": False}, 0, 52, False),
}

PGX_DEALS = 8


def openspiel_game(name: str) -> Work:
    """One game at a time, as OpenSpiel has no native batch.

    The observer writes the game's only tensor in place: the information state or else the observation. The
    list of legal actions stands in for a mask. The deal comes from one shuffle, which spares asking for each chance
    node's outcomes.
    """
    import pyspiel
    from open_spiel.python.observation import INFO_STATE_OBS_TYPE, make_observation

    parameters, preliminaries, dealt, has_recall = _OPENSPIEL_GAMES[name]
    game, rng, deck = (
        pyspiel.load_game(name, parameters),
        random.Random(0),
        list(range({"euchre": 24, "skat": 32}.get(name, 52))),
    )
    observe = make_observation(game, INFO_STATE_OBS_TYPE if has_recall else None).set_from
    while True:
        state, moves = game.new_initial_state(), 0
        rng.shuffle(deck)
        for _ in range(preliminaries):
            state.apply_action(rng.choice(state.legal_actions()))
        for card in deck[:dealt]:
            state.apply_action(card)
        while (player := state.current_player()) >= 0:
            observe(state, player)
            legal = state.legal_actions()
            state.apply_action(legal[int(rng.random() * len(legal))])
            moves += 1
        yield moves


def _pgx_bridge() -> Any:
    """Pgx has the auction alone, and looks up each deal's tricks. It gets a few deals that we solve."""
    from pgx.bridge_bidding import BridgeBidding

    env, chance, keys, values = glt_env.env("bridge", num_hands=1), np.random.default_rng(0), [], []
    for deal in (chance.permutation(52) for _ in range(PGX_DEALS)):
        holders = np.roll((deal.argsort() // 13).reshape(4, 13)[::-1], 1, axis=1)  # spades first, and each ace first
        keys.append(holders @ 4 ** np.arange(12, -1, -1))
        values.append([0] * 4)
        for declarer, strain in product(range(4), STRAINS):
            env.reset(options={"deals": [deal], "dealer": declarer})
            for call in (f"bid 1{strain}", "pass", "pass", "pass"):
                env.step(call)
            values[-1][declarer] = 16 * values[-1][declarer] + 13 - int(np.nanmax(glt_env.double_dummy(env)))
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/deals.npy", np.array([keys, values], np.int32))
        return BridgeBidding(f"{folder}/deals.npy")


def pgx_game(name: str, games: int) -> Work:
    """Pgx's usual loop: start a batch, then make one compiled call a step, `act_randomly` included, until all end.

    Only the moves of unfinished games count. Even so this is faster than its `auto_reset` wrapper, which deals a new
    game for every game at every step.
    """
    import jax
    import pgx
    from pgx.experimental import act_randomly

    env = _pgx_bridge() if name == "bridge_bidding" else pgx.make(name)

    def start(key: Any) -> tuple[Any, Any]:
        key, for_games = jax.random.split(key)
        return jax.vmap(env.init)(jax.random.split(for_games, games)), key

    def step(state: Any, key: Any) -> tuple[Any, Any, Any]:
        key, for_actions = jax.random.split(key)
        state = jax.vmap(env.step)(state, act_randomly(for_actions, state.legal_action_mask))
        return state, key, (~state.terminated).sum()

    compiled_start, compiled_step, key = jax.jit(start), jax.jit(step, donate_argnums=0), jax.random.PRNGKey(0)
    while True:
        (state, key), moves, unfinished = compiled_start(key), 0, games
        while unfinished := int(unfinished):
            moves += unfinished
            state, key, unfinished = compiled_step(state, key)
        yield moves
