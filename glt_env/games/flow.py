"""Whole games, for every game: dealing hand after hand, totals, rewards and forfeits."""

import numpy as np
from numpy.typing import NDArray

from ..engine.cards import NO_CARDS
from ..engine.chance import shuffle
from ..engine.hidden_moves import AT_RANDOM, set_picks
from ..engine.jit import compiled, inlined
from ..engine.redealing import DealCounts, record_deal, redeal
from ..engine.row import MARGIN, POINTS, WIN, Row
from ..engine.tricks import are_partners, hand_is_over, lay_out
from . import catalog

Deals = NDArray[np.int8]  # [hands, cards]: the deals that the user chose for one game
PerPlayer = NDArray[np.floating]


@compiled
def start_game(game: Row, deals: Deals) -> None:
    """Start a game with the seed, episode, dealer, hand number and count of chosen deals that the row holds."""
    game.hands_done, game.hands_left = 0, game.num_hands
    for seat in range(game.seats):
        game.totals[seat] = 0
    _deal(game, deals)


@compiled
def start_next_game(game: Row, deals: Deals) -> None:
    game.episode += np.uint64(1)
    game.dealer, game.number, game.chosen_deals = game.players - 1, 0, 0
    start_game(game, deals)


@compiled
def _deal(game: Row, deals: Deals) -> None:
    if game.hands_done < game.chosen_deals:
        for place in range(game.cards):
            game.deal[place] = deals[game.hands_done, place]
    else:
        shuffle(game)
    start_hand(game)


@compiled
def start_hand(game: Row) -> None:
    """Start a hand from the row's deal and dealer."""
    lay_out(game)
    catalog.begin_hand(game)
    game.legal = catalog.legal_choices(game)


@compiled
def play(game: Row, choice: int) -> None:
    """Make one of the choices in `legal`, within the hand."""
    catalog.make_choice(game, choice)
    game.legal = NO_CARDS if hand_is_over(game) else catalog.legal_choices(game)


@compiled
def determinise(game: Row, counts: DealCounts) -> None:
    """Turn a public position into one world that fits it."""
    redeal(game, counts)
    set_picks(game, AT_RANDOM)
    _show_hands(game)


@compiled
def complete_world(game: Row) -> None:
    """Once a position has been given its hands and passes, work out the rest: the deal and the legal choices."""
    record_deal(game)
    _show_hands(game)


@inlined
def _show_hands(game: Row) -> None:
    game.hidden_seats = 0
    if game.hands_left and not hand_is_over(game):
        game.legal = catalog.legal_choices(game)


@compiled
def margin(game: Row, player: int) -> float:
    """A finished hand's score less the mean of the player's opponents', if any, in points. Higher is better."""
    if game.num_teams == 1:
        return float(game.score_sign * catalog.hand_score(game, player))
    lead = 0  # partners have one score, so the first player of each team stands for it
    for team in range(game.num_teams):
        lead += catalog.hand_score(game, team) * (game.num_teams - 1 if are_partners(game, team, player) else -1)
    return float(game.score_sign * lead / ((game.num_teams - 1) * game.score_unit))


@compiled
def settle_hand(game: Row, deals: Deals, scores: PerPlayer, rewards: PerPlayer) -> None:
    """Score a finished hand and pay for it, then deal the next one or end the game."""
    for seat in range(game.seats):
        score = catalog.hand_score(game, seat)
        game.totals[seat] += score
        if seat < game.players:
            scores[seat] = score / game.score_unit
            if game.reward == POINTS:
                rewards[seat] = game.score_sign * score / game.score_unit
            elif game.reward == MARGIN:
                rewards[seat] = margin(game, seat)
    game.hands_done += 1
    game.hands_left -= 1
    if game.hands_left and not _target_is_reached(game):
        game.dealer = (game.dealer + 1) % game.players
        game.number += 1
        _deal(game, deals)
        return
    end_game(game)
    if game.reward == WIN:
        _pay_winners(game, rewards)


@inlined
def _target_is_reached(game: Row) -> bool:
    furthest = 0
    for player in range(game.players):
        furthest = max(furthest, abs(game.totals[player]))
    return 0 < game.play_to <= furthest


@inlined
def _pay_winners(game: Row, rewards: PerPlayer) -> None:
    best, winners = 0, 0
    for team in range(game.num_teams):
        if game.score_sign * (game.totals[team] - game.totals[best]) > 0:
            best, winners = team, 0
        winners += game.totals[team] == game.totals[best]
    for player in range(game.players):
        rewards[player] = (game.totals[player] == game.totals[best]) / winners


@compiled
def forfeit(game: Row, rewards: PerPlayer) -> None:
    """End the game against the team on turn, which does worse than by any way of playing on."""
    if game.reward == WIN:
        penalty, shared = -1.0, 1.0
    elif game.reward == POINTS:
        penalty, shared = game.hands_left * game.worst_score - 1.0, 0.0
    else:
        penalty = game.hands_left * game.worst_margin - 1.0
        shared = -penalty
    for player in range(game.players):
        rewards[player] = penalty if are_partners(game, player, game.turn) else shared / (game.num_teams - 1)
    end_game(game)


@inlined
def end_game(game: Row) -> None:
    game.hands_left, game.turn, game.legal = 0, 0, NO_CARDS
