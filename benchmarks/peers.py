"""Random play in other libraries' card games, each through its fastest documented path."""

import random
from typing import Any

from .timing import Work


def openspiel_hearts() -> Work:
    """One game at a time, as OpenSpiel has no native batch.

    The observer writes the information state, the only tensor that `hearts` has, in place. The list of legal actions
    stands in for a mask. The deal comes from one shuffle, which spares asking for each chance node's outcomes.
    """
    import pyspiel
    from open_spiel.python.observation import INFO_STATE_OBS_TYPE, make_observation

    game, rng = pyspiel.load_game("hearts"), random.Random(0)
    observe, deck = make_observation(game, INFO_STATE_OBS_TYPE).set_from, list(range(52))
    while True:
        state, moves = game.new_initial_state(), 0
        rng.shuffle(deck)
        for outcome in [rng.choice(state.legal_actions()), *deck]:  # the direction of the pass, then the cards
            state.apply_action(outcome)
        while (player := state.current_player()) >= 0:
            observe(state, player)
            legal = state.legal_actions()
            state.apply_action(legal[int(rng.random() * len(legal))])
            moves += 1
        yield moves


def pgx_game(name: str, games: int) -> Work:
    """Pgx's usual loop: start a batch, then make one compiled call a step, `act_randomly` included, until all end.

    Only the moves of unfinished games count. Even so this is faster than its `auto_reset` wrapper, which deals a new
    game for every game at every step.
    """
    import jax
    import pgx
    from pgx.experimental import act_randomly

    env = pgx.make(name)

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
