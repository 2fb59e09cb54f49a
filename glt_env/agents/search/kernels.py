"""The compiled steps of search, for any game. It seeks the best margin in the current hand."""

import math
from typing import Any

import numpy as np

from ...engine.actions import is_legal
from ...engine.arrays import Floats, Integers
from ...engine.cards import NO_CARDS, count, holds, just, lowest, without_lowest
from ...engine.chance import random_card, random_fraction, scaled, stream_for
from ...engine.jit import compiled, inlined, kernel
from ...engine.redealing import DealCounts
from ...engine.row import BIDDING, PLAYING, Row, Rows
from ...engine.tricks import hand_is_over, is_picking
from ...games.catalog import heuristic_choice
from ...games.flow import determinise, margin, play

SLIP = 0.1
"""How often a playout picks at random, so that the search does not lean on the heuristic's habits."""
EXPLORATION = 12.0
"""UCB's constant, in the units of `typical_point`."""
_STEPS = 2**30

# A node is a player's action, after all those on the path to it. Node 0 is the root, so a link of 0 means none.
NODE = np.dtype(
    [
        ("total", np.float64),  # that player's margins, summed over the visits
        ("visits", np.int32),
        ("chances", np.int32),  # the simulations in which the action was legal here
        ("parent", np.int32),
        ("first_child", np.int32),
        ("next_sibling", np.int32),
        ("player", np.int8),
        ("action", np.int8),
    ],
    align=True,
)
Tree = Any  # an array of NODE, whose fields compiled code reads as attributes


@compiled
def _play_out(game: Row) -> None:
    while not hand_is_over(game):
        slips = random_fraction(game) < SLIP and game.phase != BIDDING  # a random bid would swamp all else
        any_card = random_card(game, game.legal)
        play(game, any_card if slips or count(game.legal) == 1 else heuristic_choice(game))


@inlined
def _draw_world(source: Rows, index: int, key: np.uint64, counts: DealCounts, scratch: Rows) -> None:
    """Into the first row of `scratch`. `source` is one position, whose `counts` those are, or worlds already drawn."""
    scratch[0] = source[index % len(source)]
    world = scratch[0]
    world.stream = stream_for(key, index)
    if world.hidden_seats:
        determinise(world, counts)


@kernel
def pimc(source: Rows, first: int, end: int, key: np.uint64, counts: DealCounts, scratch: Rows, totals: Floats) -> None:
    """Add each legal action's margin in worlds `first` to `end` to `totals`."""
    world, trial = scratch[0], scratch[1]
    for index in range(first, end):
        _draw_world(source, index, key, counts, scratch)
        cards = world.legal
        while cards:
            card, cards = lowest(cards), without_lowest(cards)
            scratch[1] = world  # every card meets the same deal and the same slips
            play(trial, card)
            _play_out(trial)
            totals[card + world.first_action] += margin(trial, 0)


@kernel
def ismcts(
    source: Rows,
    first: int,
    end: int,
    key: np.uint64,
    counts: DealCounts,
    scratch: Rows,
    tree: Tree,
    exploration: float,
) -> None:
    """Run the simulations from `first` up to `end`. `tree` starts as zeros: the root, and a node a simulation."""
    world = scratch[0]
    for index in range(first, end):
        _draw_world(source, index, key, counts, scratch)
        node = _descend(world, tree, index + 1, exploration)
        _play_out(world)
        while node:
            tree[node].visits += 1
            tree[node].total += margin(world, tree[node].player)
            node = tree[node].parent


@kernel
def descend_each(worlds: Rows, tree: Tree, first: int, exploration: float, leaves: Integers, margins: Floats) -> None:
    """The first half of some simulations, whose new nodes start at `first`. A hand that ends gets its `margins`."""
    for index in range(len(worlds)):
        world = worlds[index]
        leaves[index] = node = _descend(world, tree, first + index, exploration)
        while node:
            tree[node].visits += 1
            node = tree[node].parent
        for player in range(world.players if hand_is_over(world) else 0):
            margins[index, player] = margin(world, player)


@kernel
def back_up_each(tree: Tree, leaves: Integers, margins: Floats) -> None:
    for index in range(len(leaves)):
        node = leaves[index]
        while node:
            tree[node].total += margins[index, tree[node].player]
            node = tree[node].parent


@compiled
def _descend(world: Row, tree: Tree, new: int, exploration: float) -> int:
    """Follow the best bounds until a choice has not been tried, and give it node `new`. Returns the last node."""
    node = 0
    while not hand_is_over(world):
        if node and count(world.legal) == 1:  # a forced card gets a node only at the root, where its value is wanted
            play(world, lowest(world.legal))
            continue
        if is_picking(world) and world.turn:  # player 0 never sees these picks, so the tree must not either
            play(world, heuristic_choice(world))
            continue
        best, tried = _best_child(world, tree, node, exploration)
        untried = world.legal & ~tried
        if untried:
            child, usual = tree[new], heuristic_choice(world)
            choice = usual if holds(untried, usual) else random_card(world, untried)
            child.action, child.player, child.parent, child.chances = choice + world.first_action, world.turn, node, 1
            child.next_sibling, tree[node].first_child = tree[node].first_child, new
            play(world, choice)
            return new
        node = best
        play(world, tree[node].action - world.first_action)
    return node


@inlined
def _best_child(world: Row, tree: Tree, node: int, exploration: float) -> tuple[int, int]:
    """Of the children that are legal in this world, the one with the highest bound; and all their choices."""
    best, best_bound, tried, link = 0, -math.inf, NO_CARDS, tree[node].first_child
    while link:
        child = tree[link]
        if child.player == world.turn and is_legal(world, child.action - world.first_action):
            child.chances += 1
            tried |= just(child.action - world.first_action)
            bound = child.total / child.visits + exploration * math.sqrt(math.log(child.chances) / child.visits)
            if bound > best_bound:
                best, best_bound = link, bound
        link = child.next_sibling
    return best, tried


@kernel
def heuristic_margins(games: Rows, actions: Integers, scratch: Rows, margins: Floats) -> None:
    """Write player 0's margin to each column of `margins[i]`, after `actions[i]`, if not -1, and a playout."""
    trial = scratch[0]
    for index in range(len(games)):
        for repeat in range(margins.shape[1]):
            scratch[0] = games[index]
            trial.stream = stream_for(trial.stream, -1 - repeat)
            if actions[index] >= 0:
                play(trial, actions[index] - trial.first_action)
            _play_out(trial)
            margins[index, repeat] = margin(trial, 0)


@kernel
def play_to_a_choice(games: Rows, actions: Integers, numbers: Integers, margins: Floats) -> int:
    """Play each game's action, and any forced ones after it. Returns how many hands go on.

    Those games and their `numbers` move to the front. A finished hand's margin goes to `margins[its number]`.
    """
    playing = 0
    for index in range(len(games)):
        game, card = games[index], actions[index] - games[index].first_action
        while True:
            play(game, card)
            if count(game.legal) != 1:
                break
            card = lowest(game.legal)
        if hand_is_over(game):
            margins[numbers[index]] = margin(game, 0)
            continue
        if playing < index:
            games[playing], numbers[playing] = game, numbers[index]
        playing += 1
    return playing


@inlined
def _gumbel(game: Row, choice: int) -> float:
    """Noise that depends only on the game's stream, the choice, and the trick or else the pick or the bidder."""
    event = game.tricks_done * game.cards + choice
    if game.phase != PLAYING:
        event = game.num_calls << 40 | (game.turn + 1) << 32 | game.picks_made << 16 | choice
    uniform = (scaled(stream_for(game.stream, event), _STEPS) + 0.5) / _STEPS
    return -math.log(-math.log(uniform))


@kernel
def choose(games: Rows, probabilities: Floats, rows: Integers, temperatures: Floats, actions: Integers) -> None:
    """Draw each action from `probabilities[rows[i]]` by the Gumbel-max trick. A temperature of 0 takes the best."""
    for index in range(len(games)):
        game, best = games[index], -math.inf
        legal = game.legal
        actions[index] = lowest(legal) + game.first_action
        while legal:
            choice, legal = lowest(legal), without_lowest(legal)
            score = math.log(probabilities[rows[index], choice + game.first_action])
            if temperatures[index]:
                score += temperatures[index] * _gumbel(game, choice)
            if score > best:
                best, actions[index] = score, choice + game.first_action
