"""Driving an environment, alone or beside the oracle, and reading its arrays."""

import random

import numpy as np

import glt_env
from tests.oracle.game import Game


def field(env, array, name):
    """A field of observations or states. One that this table leaves out is empty."""
    fields = env.state_fields if array.shape[-1] == env.state_space.shape[0] else env.observation_fields
    where, shape = fields.get(name, (slice(0), (0, len(env.card_names))))
    return array[..., where].reshape(*array.shape[:-1], *shape)


def ids(flags):
    return np.flatnonzero(flags).tolist()


def legal(env):
    return ids(env.observe(env.agent_selection)["action_mask"])


def is_over(env):
    return all(env.terminations.values())


def started(options, seed=0, start=None, **more):
    env = glt_env.env(**options, **more)
    env.reset(seed=seed, options=start)
    return env


def play_on(env, moves=10**6, choose=min):
    """Make that many moves, or finish the game, and return the cards played."""
    cards = []
    while len(cards) < moves and not is_over(env):
        cards.append(choose(legal(env)))
        env.step(cards[-1])
    return cards


def snapshot(env):
    """All that a user can read from an AEC environment, in a form that `==` compares."""
    views = [array.tobytes() for agent in env.possible_agents for array in env.observe(agent).values()]
    return views, env.state().tobytes(), repr((env.agent_selection, env.rewards, env.last(False), env.infos))


def random_actions(masks, rng):
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=1)


def random_deals(env, rng):
    cards = len(env.card_names)
    return [rng.sample(range(cards), cards) for _ in range(env.num_hands)]


def side_by_side(options, deals=None, dealer=None, seed=0, choose=None, **more):
    """Yield (environment, oracle, the oracle's last rewards) at every position of one game, the last included."""
    rng = random.Random(seed)
    env = glt_env.env(**options, **more)
    if deals is None:
        deals, dealer = random_deals(env, rng), rng.randrange(env.num_players)
    env.reset(seed=0, options={"deals": deals, "dealer": dealer})
    oracle = Game(deals, dealer, **options, **more)
    yield env, oracle, [0] * env.num_players
    while not oracle.over:
        card = (choose or rng.choice)(oracle.hand.legal())
        env.step(card)
        yield env, oracle, oracle.play(card)


def oracle_after(options, deals, cards, dealer=None):
    """The oracle after those cards, or None if these deals do not allow them."""
    oracle = Game(deals, dealer, **options)
    for card in cards:
        if card not in oracle.hand.legal():
            return None
        oracle.play(card)
    return oracle


def engine_after(options, deals, cards, dealer=None):
    env = started(options, start={"deals": deals, "dealer": dealer})
    for card in cards:
        env.step(card)
    return env
