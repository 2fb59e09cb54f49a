"""Games with contracts: their rules against referees, what a player is shown, and the worlds that fit it."""

import itertools
import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import chisquare

import glt_env
from glt_env.envs.base import simulator_of
from glt_env.worlds.sampling import fit_the_play
from glt_env.worlds.weighing import OpponentModel
from tests.games.contract_games import BUILT_IN, SMALL, name_of, positions, random_actions, registered

GOLDEN = [json.loads(line) for line in (Path(__file__).parents[1] / "data/golden-contracts.jsonl").open()]
every_game = pytest.mark.parametrize("options", [*BUILT_IN, *SMALL], ids=name_of)
small_games = pytest.mark.parametrize("options", SMALL, ids=name_of)


def legal_names(env):
    return sorted(env.action_names[action] for action in np.flatnonzero(env.last()[0]["action_mask"]))


def play(env, *names):
    for name in names:
        env.step(env.action_names.index(name))


@pytest.mark.parametrize("game", ["euchre", "skat", "bridge"])
def test_hands_from_an_independent_referee(game):
    env, hands = glt_env.env(game, num_hands=1), [hand for hand in GOLDEN if hand["game"] == game]
    assert hands
    for hand in hands:
        deal = [env.card_names.index(name) for name in hand["deal"]]
        env.reset(options={"deals": [deal], "dealer": hand["dealer"], "hand": hand["first_hand"]})
        for move in hand["moves"]:
            assert (env.agent_selection, legal_names(env)) == (f"player_{move['player']}", sorted(move["legal"]))
            play(env, move["action"])
        assert all(env.terminations.values())
        assert [info["score"] for info in env.infos.values()] == hand["scores"]


def test_the_longest_auctions_fit_and_read_back():
    bridge = glt_env.env("bridge")
    bridge.reset(seed=0)
    play(bridge, "pass", "pass", "pass")
    for bid in bridge.action_names[55:]:
        play(bridge, bid, "pass", "pass", "double", "pass", "pass", "redouble", "pass", "pass")
    assert legal_names(bridge) == ["pass"]
    play(bridge, "pass")

    skat = glt_env.env("skat")
    skat.reset(seed=0)
    play(skat, *["raise", "hold"] * 62, "pass", "raise", "hold", "hand")
    assert legal_names(skat) == ["clubs", "diamonds", "grand", "hearts", "spades"]
    play(skat, "grand", "ouvert")
    for env in (bridge, skat):
        seen = env.last()[0]
        assert seen["action_mask"][: len(env.card_names)].any()
        assert (glt_env.redeal(seen, env, 1).observe(0) == seen["observation"]).all()


def test_the_dealer_need_not_be_stuck():
    env = glt_env.env("euchre", num_hands=1, stick_the_dealer=False)
    env.reset(seed=0)
    play(env, *["pass"] * 8)
    assert all(env.terminations.values())
    assert [info["score"] for info in env.infos.values()] == [0] * 4


@every_game
def test_every_view_follows_from_its_history(options):
    lean = glt_env.batch_env(1, features=False, **registered(options))
    for batch, _ in positions(options, 48):
        for player in range(batch.num_players):
            full = batch.observe(player)
            assert (lean.add_features(full[:, : lean.observation_space["observation"].shape[0]]) == full).all()


@every_game
def test_a_world_looks_the_same_and_could_have_been_played(options):
    """So nothing that a player is shown depends on a card that they have not seen."""
    moved = 0
    for batch, step in positions(options, 6, seed=1):
        for game in np.flatnonzero(~step.done):
            seen = batch.observe(int(game) % batch.num_players)[game]
            worlds = glt_env.redeal(seen, batch, 4, seed=int(game))
            assert (worlds.observe(0) == seen).all()
            rows = simulator_of(worlds).rows
            assert fit_the_play(rows).all()
            assert (np.sort(rows["deal"][:, : len(batch.card_names)]) == np.arange(len(batch.card_names))).all()
            moved += len(np.unique(rows["hands"], axis=0)) > 1
    assert moved


def swapped(deal, first, second):
    deal = list(deal)
    deal[first], deal[second] = deal[second], deal[first]
    return deal


@pytest.mark.parametrize(
    ("game", "moves", "other_moves", "swap", "blind"),
    [
        ("skat", ["pass", "pass", "raise", "hand", "grand", "plain"], None, (20, 30), (0, 1)),
        ("skat", ["pass", "pass", "raise", "pick up", "7C", "8C"], ["8C", "9C"], (0, 30), (1, 2)),
        ("euchre", ["spades", "KH"], ["AH"], (21, 23), (0, 1, 2)),
        ("bridge", ["bid 1C", "pass", "pass", "pass"], None, (13, 26), (0, 3)),
    ],
    ids=["the skat", "a pick-up and its discards", "a discard and the stock", "the dummy"],
)
def test_unseen_cards_change_nothing(game, moves, other_moves, swap, blind):
    env, twin = glt_env.env(game), glt_env.env(game)
    deal = list(range(len(env.card_names)))
    other_deal = swapped(deal, *swap) if swap[0] else swapped(deal, 9, 30)
    env.reset(options={"deals": [deal]})
    twin.reset(options={"deals": [other_deal]})
    play(env, *moves)
    play(twin, *(moves[: -len(other_moves)] + other_moves if other_moves else moves))
    for player, agent in enumerate(env.possible_agents):
        is_same = (env.observe(agent)["observation"] == twin.observe(agent)["observation"]).all()
        assert is_same == (player in blind)


def histories_that_fit(options, observer, random):
    """One hand, move by move: what the observer sees, and a batch of every deal and line of play that looks so."""
    env = glt_env.batch_env(1, **registered(options))
    unordered = range(0, 2 * env.num_players - 2 * (options["game"] == "small_bridge"), 2)  # the dealer shows a card
    orders = itertools.permutations(range(len(env.card_names)))
    deals = [deal for deal in orders if all(deal[at] < deal[at + 1] for at in unordered)]
    batch = glt_env.batch_env(len(deals), num_hands=1, autoreset=False, **options)
    step = batch.reset(options=[{"deals": [deal]} for deal in deals])
    while not step.done.all():
        views = batch.observe(observer)
        seen = views[random.choice(np.flatnonzero(~step.done))]
        alike = np.flatnonzero((views == seen).all(axis=1))
        yield seen, batch[alike]
        games, actions = np.nonzero(step.action_mask[alike])
        batch = batch[alike[games]]
        step = batch.step(actions)


def hidden_part(batch, observer):
    """For each game: the hands from the observer's, the discards and the widow as it was picked up."""
    rows = simulator_of(batch).rows
    hands = np.roll(rows["hands"][:, : batch.num_players], -observer, axis=1)
    return list(map(tuple, np.column_stack([hands, rows["discards"], rows["taken"]]).tolist()))


@small_games
def test_redealing_and_beliefs_match_a_count_by_brute_force(options):
    random, fits = np.random.default_rng(0), []
    for observer in [0, 1, 2] * 3:
        for seen, batch in histories_that_fit(options, observer, random):
            counts = Counter(hidden_part(batch, observer))
            shares = {world: count / counts.total() for world, count in counts.items()}

            listed, weights = glt_env.beliefs(seen, batch)
            believed = Counter()
            for world, weight in zip(hidden_part(listed, 0), weights, strict=True):
                believed[world] += weight
            assert believed == pytest.approx(shares)

            drawn = Counter(hidden_part(glt_env.redeal(seen, batch, 4000, seed=0), 0))
            assert drawn.keys() == shares.keys()
            if len(shares) > 1:
                expected = [4000 * share for share in shares.values()]
                fits.append(chisquare([drawn[world] for world in shares], expected).pvalue)
    assert min(fits) > 1e-4


@small_games
def test_exact_margins_are_the_mean_of_every_line_of_play(options):
    env = glt_env.batch_env(30_000, num_hands=1, autoreset=False, **registered(options))
    step, random, margins = env.reset(seed=0), np.random.default_rng(0), 0
    while not step.done.all():
        step = env.step(random_actions(step.action_mask, random))
        margins += step.rewards
    exact = glt_env.exact_margins(["random"] * env.num_players, progress=False, **options)
    assert np.allclose(exact, margins.mean(axis=0), atol=0.025)


@pytest.mark.parametrize("options", [SMALL[0], SMALL[3]], ids=name_of)
def test_solving_a_small_game_leaves_little_to_gain(options):
    uniform = glt_env.nash_conv("random", progress=False, **registered(options)).nash_conv
    solved = glt_env.solve(iterations=100, progress=False, **options)
    assert glt_env.nash_conv(solved, progress=False).nash_conv < uniform / 20
    whole_hand = glt_env.endgame_gain("random", tricks=2, samples=200, prune=0, progress=False, threads=1, **options)
    assert whole_hand.gain_ci[1] > 0
    assert whole_hand.gain_ci[0] < uniform


@pytest.mark.parametrize("options", BUILT_IN, ids=name_of)
def test_a_whole_deck_is_too_large_to_solve(options):
    with pytest.raises(glt_env.GameTooLargeError):
        glt_env.nash_conv("random", **options)


@pytest.mark.parametrize("options", BUILT_IN, ids=name_of)
@pytest.mark.parametrize("spec", ["pimc:worlds=2", "ismcts:simulations=8"])
def test_search_moves_in_every_phase(options, spec):
    agent = glt_env.make_agent(spec, glt_env.env(**options), seed=0)
    for _, step in positions(options, 4):
        playing = np.flatnonzero(~step.done)
        actions = agent.act_batch(step.observation[playing], step.action_mask[playing])
        assert step.action_mask[playing, actions].all()


def test_in_skat_the_defenders_are_partners_to_search():
    partner = OpponentModel(print)
    model, env = OpponentModel(len, partner=partner), glt_env.env("skat")
    env.reset(seed=0)
    play(env, "pass", "pass", "raise", "hand", "grand", "plain")
    seen = [env._table.position_of(env.observe(agent)) for agent in env.possible_agents]
    partners = [[other for other in (1, 2) if model.of_player(position, other) is partner] for position in seen]
    assert partners == [[], [1], [2]]


@pytest.mark.parametrize("options", BUILT_IN, ids=name_of)
def test_changed_bytes_are_refused_or_give_a_position_that_could_occur(options):
    random, refused = np.random.default_rng(0), 0
    lean = glt_env.batch_env(1, features=False, **options)
    for _, step in positions(options, 8):
        for row in step.observation[:, : lean.observation_space["observation"].shape[0]].copy():
            row[random.integers(len(row), size=random.integers(1, 4))] ^= 1
            try:
                assert (lean.add_features([row])[0, : len(row)] == row).all()
            except ValueError:
                refused += 1
    assert refused
