"""The compiled steps of `expert`'s beliefs and playouts. The network is asked between them."""

import math

import numpy as np
from numpy.typing import NDArray

from ...engine.cards import count, lowest, without_lowest
from ...engine.chance import scaled, stream_for
from ...engine.jit import inlined, kernel
from ...engine.redealing import DealCounts, count_deals, record_deal, redeal
from ...engine.row import Row, Rows
from ...engine.tricks import hand_is_over
from ...games.flow import margin, play

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

_STEPS = 2**30


@kernel
def play_to_a_choice(games: Rows, cards: Integers, numbers: Integers, margins: Floats) -> int:
    """Play each game's card, and any forced cards after it. Returns how many hands go on.

    Those games and their `numbers` move to the front. A finished hand's margin goes to `margins[its number]`.
    """
    playing = 0
    for index in range(len(games)):
        game, card = games[index], cards[index]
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
def _gumbel(game: Row, card: int) -> float:
    """Noise that depends only on the game's stream, the trick and the card."""
    uniform = (scaled(stream_for(game.stream, game.tricks_done * game.cards + card), _STEPS) + 0.5) / _STEPS
    return -math.log(-math.log(uniform))


@kernel
def choose(games: Rows, probabilities: Floats, rows: Integers, temperatures: Floats, cards: Integers) -> None:
    """Player 0 takes the likeliest card of `probabilities[rows[i]]`. Any other draws one, by the Gumbel-max trick."""
    for index in range(len(games)):
        game, best = games[index], -math.inf
        legal = game.legal
        cards[index] = lowest(legal)
        while legal:
            card, legal = lowest(legal), without_lowest(legal)
            score = math.log(probabilities[rows[index], card])
            if game.turn != 0:
                score += temperatures[index] * _gumbel(game, card)
            if score > best:
                best, cards[index] = score, card


@kernel
def redeal_after(worlds: Rows, last_kept: int, key: np.uint64, counts: DealCounts, scratch: Rows) -> None:
    """Keep the hands of the players up to `last_kept`, and deal the other unseen cards again, uniformly.

    The worlds are all of one position.
    """
    counted_for = -1
    for index in range(len(worlds)):
        scratch[0] = worlds[index]
        world, rest = worlds[index], scratch[0]
        for player in range(1, last_kept + 1):  # a hand that counts as played out takes no part in the deal
            rest.played |= rest.hands[player]
            rest.played_by[player] |= rest.hands[player]
        rest.stream = stream_for(key, index)
        if rest.played != counted_for:  # resampling leaves runs of one world, which can share the count
            counted_for = rest.played
            count_deals(rest, counts)
        redeal(rest, counts)
        for player in range(last_kept + 1, world.players):
            world.hands[player] = rest.hands[player]
        for place in range(world.cards):
            world.deal[place] = rest.deal[place]
        record_deal(world)
