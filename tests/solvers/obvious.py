"""Slow, obvious statements of what the solvers compute. They use the public environments and nothing else."""

from collections import defaultdict
from itertools import combinations

import numpy as np

import glt_env


class Quirky(glt_env.Policy):
    """Arbitrary probabilities that depend on every bit of the observation."""

    def __init__(self, env, seed=None, sample=True, sharpness=0.2):
        super().__init__(env, seed, sample)
        shape = (max(field.slice.stop for field in env.observation_fields.values()), len(env.action_names))
        self.matrix = sharpness * np.random.default_rng(5).normal(size=shape)

    def logits(self, observations, masks):
        return observations @ self.matrix


def table(**options):
    return glt_env.batch_env(1, num_hands=1, **options)


def all_deals(**options):
    """A batch with every deal of a deck whose stock starts face up."""
    env = table(**options)

    def deals(cards, hands):
        if not hands:
            yield sorted(cards)
            return
        for hand in combinations(sorted(cards), env.steps_per_hand // env.num_players):
            yield from ([*hand, *rest] for rest in deals(cards - set(hand), hands - 1))

    starts = [{"deals": [deal]} for deal in deals(set(range(len(env.card_names))), env.num_players)]
    batch = glt_env.batch_env(len(starts), num_hands=1, autoreset=False, **options)
    batch.reset(seed=0, options=starts)
    return batch


def expected_margin(games, weights, agent, player, best):
    """The player's margin over these games, if the others play as the agent and the player does too, or does best."""
    step, total = games.current(), 0.0
    choosing = best & (step.player == player) & (step.action_mask.sum(axis=1) > 1)
    alike = defaultdict(list)
    for row in np.flatnonzero(choosing):
        alike[step.observation[row].tobytes()].append(row)
    for rows in alike.values():
        total += max(margins_by_card(games[rows], weights[rows], agent, player).values())
    if not choosing.all():
        chances = agent.action_probabilities(step.observation, step.action_mask) * ~choosing[:, None]
        rows, cards = chances.nonzero()
        total += _after(games[rows], cards, weights[rows] * chances[rows, cards], agent, player, best)
    return total


def margins_by_card(games, weights, agent, player):
    legal = np.flatnonzero(games.current().action_mask[0])
    return {card: _after(games[:], np.full(len(games), card), weights, agent, player, True) for card in legal}


def _after(games, cards, weights, agent, player, best):
    step = games.step(cards)
    if step.hand_done.all():
        return float(weights @ step.rewards[:, player])
    return expected_margin(games, weights, agent, player, best)


def played_to(tricks_left, agent, seed=0, extra_moves=0, **options):
    """A batch of one hand, which the agent has played until the last tricks."""
    game = glt_env.batch_env(1, num_hands=1, autoreset=False, **options)
    player, step = glt_env.make_agent(agent, game, seed), game.reset(seed=seed)
    for _ in range(game.steps_per_hand - tricks_left * game.num_players + extra_moves):
        step = game.step(player.act_batch(step.observation, step.action_mask))
    return game
