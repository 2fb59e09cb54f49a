"""Passes, bids and teams: what players see, what they are paid, and the worlds that fit."""

from itertools import permutations

import numpy as np
import pytest
from scipy.stats import chisquare

import glt_env
from glt_env import Deck, TrickGame, register_game

NINE = Deck(["Clubs", "Hearts"], "23456", without=["6C"])
HEARTS = NINE.suit("Hearts")
TABLES = [
    {"game": "hearts"},
    {"game": "spades"},
    {"game": "oh_hell"},
    {"game": "oh_hell", "num_players": 3, "hand_size": 17},
    {"game": "oh_hell", "num_players": 5, "hand_size": 1, "num_suits": 2, "num_ranks": 3},
    {"game": "everything"},
]
every_table = pytest.mark.parametrize("options", TABLES, ids=lambda options: "-".join(map(str, options.values())))


@register_game
def everything(num_players=3, hand_size=3, pass_cards=1):
    """A pass, bids, a ban, a duty to win, and an opening card or else a stock."""

    def legal_cards(hand, held):
        if not hand.led:
            return held if hand.played & HEARTS else held & ~HEARTS or held
        return held & hand.led & hand.beating or held & hand.led or held

    return TrickGame(
        deck=NINE,
        players=num_players,
        hand_size=hand_size,
        pass_cards=pass_cards,
        pass_to=(1, num_players - 1, 0),
        bids=2,
        opening_card="2C" if num_players * hand_size == 9 else None,
        legal_cards=legal_cards,
        score=lambda hand, seat: hand.tricks_won[seat] + hand.bids[seat],
        score_range=(0, 5),
    )


def field(env, array, name):
    where, shape = env.state_fields[name]
    return array[..., where].reshape(*array.shape[:-1], *shape)


def random_actions(step, random):
    return (step.action_mask * (1 + random.random(step.action_mask.shape))).argmax(axis=1)


def in_binary(rows):
    return sum(row.astype(int) << bit for bit, row in enumerate(rows))


def test_a_hand_of_hearts_shows_each_player_their_own_pass():
    env = glt_env.env("hearts")
    env.reset(options={"deals": [list(range(52))], "hand": 1})  # each holds one suit, and passes to the right
    for card in (5, 0, 9, 13, 14, 15, 26, 27, 28, 39, 40):
        env.step(card)
    seen = env.observe("player_0")["observation"]
    assert in_binary(field(env, seen, "pick_number"))[[5, 0, 9, 1]].tolist() == [1, 2, 3, 0]
    assert (field(env, seen, "hand").sum(), field(env, seen, "picks_made").sum()) == (10, 11)
    assert not field(env, seen, "received").any()

    env.step(41)
    seen = env.observe("player_0")["observation"]
    assert np.flatnonzero(field(env, seen, "received")).tolist() == [13, 14, 15]
    assert field(env, seen, "pass_to").tolist() == field(env, seen, "first_leader").tolist() == [0, 0, 0, 1]
    assert (env.agent_selection, np.flatnonzero(env.last()[0]["action_mask"]).tolist()) == ("player_3", [0])


def test_the_pass_follows_the_hands_number():
    batch, random, lengths = glt_env.batch_env(1, "hearts", num_hands=3), np.random.default_rng(0), [0]
    step = batch.reset(seed=0, options={"hand": 2})
    while not step.done.all():
        step = batch.step(random_actions(step, random))
        lengths[-1] += 1
        lengths += [0] * int(step.hand_done[0])
    assert lengths == [64, 52, 64, 0]
    assert (batch.steps_per_hand, batch.hand_cycle) == (64, 4)
    assert glt_env.env("hearts", pass_to="nobody").steps_per_hand == 52


@every_table
def test_the_history_alone_gives_back_every_move_and_every_derived_field(options):
    full, lean = (glt_env.batch_env(6, num_hands=3, features=features, **options) for features in (True, False))
    random, cards = np.random.default_rng(0), len(full.card_names)
    step, _ = full.reset(seed=0), lean.reset(seed=0)
    plays, bids = [], {}
    while not step.done.any():
        for player in range(full.num_players):
            assert (lean.add_features(lean.observe(player)) == full.observe(player)).all()
        seen = full.observe(0)[0]
        numbers = in_binary(field(full, seen, "trick_number")) if "trick_number" in full.state_fields else [0] * cards
        assert field(full, seen, "played_by").sum() == len(plays)
        for place, (player, card) in enumerate(plays):
            assert (field(full, seen, "played_by")[player, card], numbers[card]) == (1, place // full.num_players)
        if "bids" in full.state_fields:
            assert dict(np.argwhere(field(full, seen, "bids")).tolist()) == bids

        actions, player = random_actions(step, random), step.player[0]
        playing, _, bidding = field(full, seen, "phase")
        plays += [(player, actions[0])] * int(playing)
        bids |= {player: actions[0] - cards} if bidding else {}
        step, _ = full.step(actions), lean.step(actions)
        if step.hand_done[0]:
            plays, bids = [], {}


@every_table
def test_nothing_that_a_player_cannot_see_changes_what_they_are_shown(options):
    """Swap two cards in the deal and in the passes. If the same moves are still legal, only their holders can tell."""
    random, games = np.random.default_rng(1), 300
    real, other = (glt_env.batch_env(games, num_hands=1, on_illegal="forfeit", **options) for _ in range(2))
    players, cards = real.num_players, len(real.card_names)
    deals = random.permuted(np.tile(np.arange(cards), (games, 1)), axis=1)
    pairs = np.array([random.choice(cards, 2, replace=False) for _ in range(games)])
    swap = np.tile(np.arange(len(real.action_names)), (games, 1))
    np.put_along_axis(swap, pairs, pairs[:, ::-1], axis=1)
    step = real.reset(seed=0, options=[{"deals": [deal]} for deal in deals])
    twin = other.reset(seed=1, options=[{"deals": [deal]} for deal in np.take_along_axis(swap, deals, axis=1)])

    blind, compared = np.ones((players, games), bool), 0
    for _ in range(real.steps_per_hand - 1):
        blind &= (step.player == twin.player) & ~twin.done  # who leads the opening card is public
        for player in range(players):
            seen = real.observe(player)
            blind[player] &= np.take_along_axis(field(real, seen, "unseen"), pairs, axis=1).all(axis=1)
            assert (seen == other.observe(player))[blind[player]].all()
            on_turn = blind[player] & (step.player == player)
            assert (step.action_mask == twin.action_mask)[on_turn].all()
            compared += blind[player].sum()
        actions = random_actions(step, random)
        step, twin = real.step(actions), other.step(swap[np.arange(games), actions])
    assert compared > games


def every_deal(players, hand_size):
    runs = [slice(seat * hand_size, (seat + 1) * hand_size) for seat in range(players)] + [
        slice(players * hand_size, 9)
    ]
    owners = [run for run, places in enumerate(runs) for _ in range(9)[places]]
    return [np.argsort(order, kind="stable") for order in sorted(set(permutations(owners)))]


def world_of(batch):
    """All that player 0 cannot see. The state counts seats from the player on turn, who is the same in each world."""
    names = [name for name in ("hand", "other_hands", "passed", "other_passes") if name in batch.state_fields]
    state = batch.state()
    return [row.tobytes() for row in np.hstack([state[:, batch.state_fields[name].slice] for name in names])]


@pytest.mark.parametrize(
    ("players", "hand_size", "pass_cards", "number"), [(3, 3, 1, 0), (3, 3, 1, 2), (3, 2, 1, 1), (2, 3, 2, 0)]
)
def test_redealing_is_uniform_over_the_worlds_that_brute_force_finds(players, hand_size, pass_cards, number):
    deals, random = every_deal(players, hand_size), np.random.default_rng(2)
    sizes = {"num_players": players, "hand_size": hand_size, "pass_cards": pass_cards}
    batch = glt_env.batch_env(len(deals), "everything", num_hands=1, autoreset=False, **sizes)
    batch.reset(options=[{"deals": [deal], "hand": number} for deal in deals])
    for _ in range(batch.steps_per_hand):
        # Keep every history that looks to player 0 like one chosen at random.
        seen = batch.observe(0)
        observation = seen[random.integers(len(batch))]
        batch = batch[(seen == observation).all(axis=1)]
        step = batch.current()
        if step.done.all():
            break

        fitting = set(world_of(batch))
        drawn, counts = np.unique(
            world_of(glt_env.redeal(observation, batch, 30 * len(fitting), 0)), return_counts=True
        )
        assert set(drawn.tolist()) == {world.rstrip(b"\0") for world in fitting}
        assert len(counts) == 1 or chisquare(counts).pvalue > 1e-4

        games, actions = step.action_mask.nonzero()
        batch = batch[games]
        batch.step(actions)


@pytest.mark.parametrize(
    ("reward", "offenders", "others"), [("margin", -1041, 1041), ("points", -581, 0), ("win", -1, 1)]
)
def test_partners_share_a_forfeit(reward, offenders, others):
    env = glt_env.env("spades", num_hands=2, reward=reward, on_illegal="forfeit")
    env.reset(seed=0)
    env.step(0)  # a card, when a bid is due
    assert list(env.rewards.values()) == [offenders, others] * 2


def test_a_team_is_paid_as_one():
    random = np.random.default_rng(0)
    margin, win = (glt_env.batch_env(50, "spades", num_hands=1, reward=reward) for reward in ("margin", "win"))
    step, _ = margin.reset(seed=0), win.reset(seed=0)
    while not step.done.all():
        actions = random_actions(step, random)
        step, paid = margin.step(actions), win.step(actions).rewards
    leads = step.hand_scores - np.roll(step.hand_scores, 1, axis=1)
    assert margin.teams == ((0, 2), (1, 3))
    assert (step.rewards == leads).all()
    assert (paid == (np.sign(leads) + 1) / 2).all()


@pytest.mark.parametrize(
    ("game", "moves", "action", "reason"),
    [
        ("spades", [], 0, "you must bid"),
        ("spades", [], 66, "an action is a card id from 0 to 51, or 52 plus a bid of up to 13"),
        ("spades", [62, 52], 56, "partners' bids may not add up to more than 13"),
        ("spades", [53] * 4, 53, "this is no time to bid"),
        ("hearts", [], 51, "that card is not in your hand"),
        ("hearts", [1, 2, 3, 13, 14, 15, 26, 27, 28, 39, 40, 41], 5, "the first trick must be led with 2C"),
        ("hearts", [1, 2, 3, 13, 14, 15, 26, 27, 28, 39, 40, 41, 0], 16, "you must follow the led suit, Clubs"),
        ("hearts", [1, 2, 3, 13, 14, 15, 26, 27, 28, 39, 40, 41, 0, 1], 29, "hearts and QS are barred from the first"),
    ],
)
def test_a_refusal_gives_the_reason(game, moves, action, reason):
    env = glt_env.env(game)
    env.reset(options={"deals": [list(range(52))]})
    for move in moves:
        env.step(move)
    with pytest.raises(glt_env.IllegalActionError) as raised:
        env.step(action)
    assert raised.value.rule.startswith(reason)
    assert raised.value.legal_cards == tuple(np.flatnonzero(env.last()[0]["action_mask"]))


@every_table
def test_an_observation_with_a_wrong_flag_is_refused_or_is_a_real_one(options):
    env, random = glt_env.batch_env(1, num_hands=2, features=False, **options), np.random.default_rng(0)
    step, refused = env.reset(seed=0), 0
    for _ in range(env.steps_per_hand):
        for _ in range(10):
            changed = step.observation.copy()
            changed[0, random.integers(changed.size, size=random.integers(1, 4))] ^= 1
            try:
                worlds = glt_env.redeal(changed[0], env, 2, seed=0)
            except ValueError:
                refused += 1
            else:
                assert (worlds.observe(0) == changed).all()
        step = env.step(random_actions(step, random))
    assert refused
