"""Small games with contracts, and ways to play any game."""

import numpy as np

import glt_env
from glt_env import Calls, Deck, Order, TrickGame, call_by, no_play, pick_up, register_game, start_play

TWO_SUITS = Deck(["Red", "Blue"], "1234")
CALLS = Calls(["pass", "take", "open", "alone"], most=4)
PASS, TAKE, OPEN, ALONE = (CALLS.named(name) for name in CALLS.names)


def tricks(hand, seat):
    return hand.tricks_won[seat]


@register_game
def small_skat(widow=2, turned=False):
    """Three players, two cards each. The dealer's left may take the widow, and may then show their hand."""

    def before_play(hand):
        first = hand.dealer + 1
        if not hand.calls:
            return call_by(first, PASS | TAKE)
        if hand.calls[0] == PASS:
            return start_play(order=0)
        if not hand.picked_up:
            return pick_up(first)
        if len(hand.calls) == 1:
            return call_by(first, PASS | OPEN)
        return start_play(order=1, declarer=first, shows_hand=first if hand.called & OPEN else None)

    def score(hand, seat):
        return hand.tricks_won[seat] + (seat == hand.declarer and hand.discards & TWO_SUITS.cards("4B") != 0)

    orders = [Order("Plain"), Order("Ones", trump=["1B", "1R"], ranks="243")]
    trump = "turn_up" if turned else None
    return TrickGame(
        TWO_SUITS, 3, 2, score, (0, 3), before_play=before_play, calls=CALLS, orders=orders, widow=widow, trump=trump
    )


@register_game
def small_bridge():
    """Four players, two cards each. The dealer plays with a dummy, or alone, or throws the hand in."""

    def before_play(hand):
        if not hand.calls:
            return call_by(hand.dealer, PASS | TAKE | ALONE)
        if hand.called == PASS:
            return no_play()
        if hand.called == ALONE:
            return start_play(declarer=hand.dealer, sits_out=hand.dealer + 2)
        return start_play(declarer=hand.dealer, dummy=hand.dealer + 2)

    def score(hand, seat):
        return hand.tricks_won[seat] + hand.tricks_won[(seat + 2) % 4]

    teams = [(0, 2), (1, 3)]
    return TrickGame(
        TWO_SUITS, 4, 2, score, (0, 2), teams=teams, trump="dealers_card", before_play=before_play, calls=CALLS
    )


SMALL = [
    {"game": "small_skat"},
    {"game": "small_skat", "widow": 1},
    {"game": "small_skat", "turned": True},
    {"game": "small_bridge"},
]
BUILT_IN = [{"game": game} for game in ("euchre", "skat", "bridge")]


def registered(options):
    """Another test may have put back the registry that it found."""
    for game in (small_skat, small_bridge):
        if options["game"] == game.__name__:
            register_game(game)
    return options


def name_of(options):
    return "-".join(map(str, options.values()))


def random_actions(masks, random, first_call=0.0, cards=0):
    """With `first_call`, that share of the choices of a call go to the first one, which keeps auctions low."""
    actions = (masks * (1 + random.random(masks.shape))).argmax(axis=1)
    is_shy = (actions >= cards) & (random.random(len(masks)) < first_call)
    return np.where(is_shy, masks.argmax(axis=1), actions)


def positions(options, games, seed=0):
    """A batch of single hands after each of its moves, and the step."""
    batch = glt_env.batch_env(games, num_hands=1, autoreset=False, **registered(options))
    random = np.random.default_rng(seed)
    step = batch.reset(
        seed=seed, options=[{"hand": game % 4, "dealer": game % batch.num_players} for game in range(games)]
    )
    while True:
        yield batch, step
        if step.done.all():
            return
        step = batch.step(random_actions(step.action_mask, random, 0.3, len(batch.card_names)))
