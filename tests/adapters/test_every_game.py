"""The adapters on games with passes, bids and teams, a user's own included."""

import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test

import glt_env
from glt_env.games import registry
from tests.adapters.own_games import duets
from tests.adapters.players import lowest_card

# The user's game has every phase, so it stands for the others in the default tier.
BUILT_IN = [pytest.param(game, marks=pytest.mark.slow) for game in ("hearts", "oh_hell", "spades")]
every_game = pytest.mark.parametrize("game", [*BUILT_IN, "duets"])


@pytest.fixture(autouse=True)
def own_game():
    glt_env.register_game(duets)
    yield
    del registry.GAMES["duets"]


def first_legal(prompt):
    if "Legal bids: " in prompt:
        return f"I bid {prompt.partition('Legal bids: bid ')[2].split()[0].strip(',')}."
    return prompt.partition("Legal cards: ")[2].split()[0]


@every_game
def test_the_libraries_own_checks_pass_with_the_defaults(game):
    check_env(glt_env.GymEnv(game, num_hands=1), skip_render_check=True)
    check_env(glt_env.text_env(game, num_hands=1), skip_render_check=True)
    parallel_api_test(glt_env.parallel_env(game, num_hands=1), num_cycles=100)
    assert glt_env.GymEnv(game).opponent == ("random" if game == "duets" else "heuristic")


@every_game
def test_the_single_vector_and_text_environments_play_one_game(game):
    options = {"num_hands": 2, "opponent": lowest_card if game == "duets" else "heuristic"}
    single, vector = glt_env.GymEnv(game, **options), glt_env.GymVectorEnv(1, game, **options)
    text = glt_env.text_env(game, **options)
    (observation, _), (batch, _), (prompt, _) = (env.reset(seed=1) for env in (single, vector, text))
    over, paid = False, []
    while not over:
        assert all(np.array_equal(observation[key], batch[key][0]) for key in observation)
        assert single.describe(observation) in prompt
        assert prompt in text.observation_space
        action = lowest_card(observation)
        observation, reward, over, *_ = single.step(action)
        batch, rewards, overs, *_ = vector.step([action])
        prompt, *result, _, info = text.step(first_legal(prompt))
        assert [rewards[0], overs[0]] == pytest.approx([reward, over])
        assert (result, info["problem"]) == ([reward, over], "")
        paid.append(reward)
    assert any(paid)


def test_an_illegal_bid_gets_its_reason():
    env = glt_env.text_env("oh_hell", seat=0, retries=3)
    _, info = env.reset(seed=0)
    assert info["legal_cards"][:2] == ["bid 0", "bid 1"]
    assert env.step("I bid 30")[4]["problem"].startswith("You cannot bid 30")
    assert env.step("AS")[4]["problem"] == "Your reply names no bid."
    assert env.step("I bid two.")[4]["problem"] == ""


DIARIES = []


class Counter(glt_env.StatefulAgent):
    """Notes how many moves it had made at the end of each hand."""

    def begin_game(self):
        self.moves, self.diary = 0, []
        DIARIES.append(self.diary)

    def act(self, observation):
        self.moves += 1
        return lowest_card(observation)

    def end_hand(self, observation):
        assert not observation["action_mask"].any()
        self.diary.append(self.moves)


@pytest.mark.parametrize("games", [None, 3], ids=["single", "vector"])
def test_an_opponent_with_a_memory_has_one_for_each_seat_and_episode(games):
    DIARIES.clear()
    options = {"game": "oh_hell", "hand_size": 2, "num_hands": 2, "opponent": [Counter, "heuristic", Counter]}
    env = glt_env.GymVectorEnv(games, **options) if games else glt_env.GymEnv(**options)
    for episode in range(2):
        observation = env.step([0] * games)[0] if games and episode else env.reset(seed=episode)[0]
        for _ in range(2 * 3):
            observation = env.step(observation["action_mask"].argmax(axis=-1))[0]
    assert [[3, 6]] * (2 * 2 * (games or 1)) == DIARIES


def test_text_is_refused_in_shared_memory_and_arrives_without_it():
    with pytest.raises(ValueError, match="shared_memory=False"):
        gymnasium.vector.AsyncVectorEnv([glt_env.text_env])
    envs = gymnasium.vector.AsyncVectorEnv([glt_env.text_env], shared_memory=False)
    try:
        assert envs.reset(seed=0)[0] == (glt_env.text_env().reset(seed=0)[0],)
    finally:
        envs.close()


@pytest.fixture
def pyspiel():
    return pytest.importorskip("pyspiel")


@every_game
def test_openspiel_checks_the_game(game, pyspiel):
    for reward in ("margin", "points", "win") if game == "duets" else ["margin"]:
        spiel = glt_env.openspiel_game(game, num_hands=2 if game == "duets" else 1, reward=reward)
        pyspiel.random_sim_test(spiel, num_sims=1, serialize=True, verbose=False)
    assert pyspiel.load_game(f"python_{game}").num_distinct_actions() == len(glt_env.env(game).action_names)


@every_game
def test_openspiel_plays_the_environments_game_and_redeals_only_what_is_hidden(game, pyspiel):
    hands, rng = 3 if game == "duets" else 2, np.random.default_rng(0)
    spiel, env = glt_env.openspiel_game(game, num_hands=hands), glt_env.env(game, num_hands=hands)
    deals = [rng.permutation(len(env.card_names)) for _ in range(hands)]
    env.reset(options={"deals": deals})
    state, returns, moved = spiel.new_initial_state(), np.zeros(4), 0
    for deal in deals:
        for card in deal:
            if state.is_chance_node():
                state.apply_action(card)
        while state.is_player_node():
            observation = env.last()[0]
            assert state.legal_actions() == np.flatnonzero(observation["action_mask"]).tolist()
            assert state.observation_tensor() == observation["observation"].tolist()
            if game == "duets" or rng.random() < 0.2:
                fresh, player = spiel.state_from(observation, seed=0), int(rng.integers(4))
                assert fresh.observation_tensor() == state.observation_tensor()
                assert fresh.current_player() == state.current_player()
                twin = state.resample_from_infostate(player, rng.random)
                assert twin.information_state_string(player) == state.information_state_string(player)
                assert twin.information_state_tensor(player) == state.information_state_tensor(player)
                moved += str(twin) != str(state)
            action = rng.choice(state.legal_actions())
            state.apply_action(action)
            env.step(action)
            returns += list(env.rewards.values())
    assert state.returns() == pytest.approx(returns)
    assert moved > 3


def test_only_the_giver_and_the_receiver_see_a_pass(pyspiel):
    def views(first_pick):
        state = glt_env.openspiel_game("duets").new_initial_state()
        for action in [*range(13), first_pick, 3, 6, 9]:
            state.apply_action(action)
        return [state.information_state_string(player) for player in range(4)]

    assert [one == other for one, other in zip(views(0), views(1), strict=True)] == [False, False, True, True]
    assert "holding UA OA 7L, passing UA, given 7A:" in views(0)[1]


@pytest.mark.slow
def test_openspiel_finds_our_nash_conv_in_a_game_with_bids_and_a_stock(pyspiel):
    from open_spiel.python.algorithms import exploitability

    options = {"game": "oh_hell", "num_players": 3, "hand_size": 1, "num_suits": 2, "num_ranks": 3}
    game = glt_env.openspiel_game(num_hands=1, **options)
    ours = glt_env.nash_conv("random", **options).nash_conv
    assert exploitability.nash_conv(game, game.as_policy("random")) == pytest.approx(ours)


@pytest.mark.slow
def test_a_new_process_plays_on_in_a_users_game(pyspiel):
    game, env = glt_env.openspiel_game("duets", hand_size=2), glt_env.GymEnv("duets")
    state = game.new_initial_state()
    for card in range(9):
        state.apply_action(card)
    env.reset(seed=0)
    code = """import pickle, sys
game, state, env = pickle.loads(sys.stdin.buffer.read())
while not state.is_terminal():
    state.apply_action(state.legal_actions()[0])
print(state.returns(), env.step(env.action_masks().argmax())[1:4])"""
    done = subprocess.run([sys.executable, "-c", code], input=pickle.dumps((game, state, env)), capture_output=True)
    while not state.is_terminal():
        state.apply_action(state.legal_actions()[0])
    assert done.stdout.decode().strip() == f"{state.returns()} (0.0, False, False)", done.stderr.decode()
