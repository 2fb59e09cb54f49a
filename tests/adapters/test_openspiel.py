import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest

pytest.importorskip("pyspiel")

import pyspiel
from absl import flags
from open_spiel.python import rl_environment
from open_spiel.python.algorithms import generate_playthrough
from open_spiel.python.algorithms.ismcts import ISMCTSBot
from open_spiel.python.algorithms.mcts import MCTSBot, RandomRolloutEvaluator
from open_spiel.python.bots.uniform_random import UniformRandomBot
from open_spiel.python.observation import make_observation

import glt_env
from glt_env.games import registry
from tests.adapters.own_games import duets
from tests.adapters.players import lowest_card
from tests.tables import every_table, every_table_and_house_rule

REWARDS = ["margin", "points", "win"]


def random_states(game, rng):
    """One state, at each node of a random game, the last one included."""
    state = game.new_initial_state()
    yield state
    while not state.is_terminal():
        state.apply_action(rng.choice(state.legal_actions()))
        yield state


def after(game, actions):
    state = game.new_initial_state()
    for action in actions:
        state.apply_action(action)
    return state


def view(state, player):
    return (
        state.information_state_string(player),
        state.information_state_tensor(player),
        state.observation_string(player),
        state.observation_tensor(player),
    )


@every_table
def test_random_sim(options):
    game = glt_env.openspiel_game(**options, num_hands=1)
    pyspiel.random_sim_test(game, num_sims=1, serialize=True, verbose=False)


@pytest.mark.parametrize("reward", REWARDS)
def test_random_sim_over_several_hands(reward):
    game = glt_env.openspiel_game(num_players=2, num_hands=2, reward=reward)
    pyspiel.random_sim_test(game, num_sims=1, serialize=True, verbose=False)


@pytest.mark.slow
@every_table
@pytest.mark.parametrize("reward", REWARDS)
def test_random_sim_at_full_length(options, reward):
    pyspiel.random_sim_test(glt_env.openspiel_game(**options, reward=reward), num_sims=3, serialize=True, verbose=False)


def test_both_games_load_by_name():
    glt_env.openspiel_game()
    assert pyspiel.load_game("python_good_little_tricks").max_game_length() == 6 * 27
    assert pyspiel.load_game("python_good_little_tricks(players=4)").max_game_length() == 4 * 24
    greem = pyspiel.load_game("python_greem(players=3,reveal_trump=True,tie_rule=longest_suit)")
    assert str(greem) == str(glt_env.openspiel_game("greem", 3, reveal_trump=True, tie_rule="longest_suit"))


@every_table_and_house_rule
@pytest.mark.parametrize("reward", REWARDS)
def test_it_is_the_same_game_as_the_environment(options, reward):
    options, rng = options | {"num_hands": 2, "reward": reward}, np.random.default_rng(0)
    game, env = glt_env.openspiel_game(**options), glt_env.env(**options)
    deals = [rng.permutation(len(env.card_names)) for _ in range(2)]
    env.reset(options={"deals": deals})
    state, returns = game.new_initial_state(), np.zeros(env.num_players)
    for deal in deals:
        for card in deal:
            assert state.is_chance_node()
            state.apply_action(card)
        for _ in range(env.steps_per_hand):
            observation = env.observe(env.agent_selection)
            assert f"player_{state.current_player()}" == env.agent_selection
            assert state.legal_actions() == np.flatnonzero(observation["action_mask"]).tolist()
            assert state.observation_tensor() == observation["observation"].tolist()
            card = rng.choice(state.legal_actions())
            state.apply_action(card)
            env.step(card)
            returns += list(env.rewards.values())
            assert state.rewards() == state.returns() == (returns * state.is_terminal()).tolist()
    assert state.is_terminal()
    assert state.returns() == returns.tolist()


@every_table
def test_no_view_shows_a_hidden_card(options):
    """Swapping two cards that player 0 cannot see changes nothing for them, and something for a card's holder."""
    game, rng = glt_env.openspiel_game(**options, num_hands=1), np.random.default_rng(1)
    cards, players = game.num_distinct_actions(), game.num_players()
    hand_size, compared = game.max_game_length() // players, 0
    for _ in range(4):
        deal = rng.permutation(cards)
        swapped = deal.copy()
        # The other card is player 2's; with two players, it is the last of the Dummy's stack.
        places = [hand_size, 2 * hand_size if players > 2 else cards - 1]
        swapped[places] = deal[places[::-1]]
        state, twin = after(game, deal), after(game, swapped)
        assert all(ours != theirs for ours, theirs in zip(view(state, 1), view(twin, 1), strict=True))
        for _ in range(2 * players):
            assert view(state, 0) == view(twin, 0)
            compared += 1
            shared = sorted(set(state.legal_actions()) & set(twin.legal_actions()))
            if not shared:
                break
            for each in (state, twin):
                each.apply_action(shared[0])
    assert compared > 8


def test_a_deal_in_progress_shows_nothing():
    game = glt_env.openspiel_game()
    assert view(after(game, range(20)), 0) == view(game.new_initial_state(), 0)


def test_an_information_state_recalls_earlier_hands():
    game, states = glt_env.openspiel_game(num_hands=2, reward="win"), []
    for deal in (range(27), [*range(26, -1, -1)]):
        state = after(game, deal)
        while not state.is_chance_node():
            state.apply_action(state.legal_actions()[0])
        states.append(after(game, [*state.history(), *range(27)]))
    observer, earlier = make_observation(game, pyspiel.IIGObservationType(perfect_recall=True)), []
    for state in states:
        observer.set_from(state, 0)
        earlier.append(observer.dict["earlier_hands"].copy())
    assert not np.array_equal(*earlier)
    lines = [state.information_state_string(0).splitlines() for state in states]
    assert lines[0][1].startswith("hand 1, holding O1 O2 M1 M2 M3 G1 G2 G3 G4: (Orange trump) 0:M1 1:P1 2:B5")
    assert lines[0][1] != lines[1][1]
    assert lines[0][2] == lines[1][2]


@every_table
def test_resampling_keeps_the_information_state_and_moves_the_unseen_cards(options):
    game, rng = glt_env.openspiel_game(**options, num_hands=2), np.random.default_rng(2)
    moved = 0
    for node, state in enumerate(random_states(game, rng)):
        if node % 7 and not state.is_terminal():
            continue
        player = int(rng.integers(game.num_players()))
        twin = state.resample_from_infostate(player, rng.random)
        assert view(twin, player) == view(state, player)
        assert (twin.current_player(), twin.returns()) == (state.current_player(), state.returns())
        assert str(after(game, twin.history())) == str(twin)
        other = (player + 1) % game.num_players()
        moved += twin.information_state_string(other) != state.information_state_string(other)
    assert moved > 2


@every_table_and_house_rule
def test_a_state_from_an_observation_has_that_observation_and_seat(options):
    env, game = glt_env.env(**options, num_hands=3), glt_env.openspiel_game(**options, num_hands=3)
    env.reset(seed=4)
    for move in range(3 * env.steps_per_hand):
        observation = env.observe(env.agent_selection)
        if move % 5 == 0:
            state = game.state_from(observation, seed=move)
            assert f"player_{state.current_player()}" == env.agent_selection
            assert state.observation_tensor() == observation["observation"].tolist()
            twin = state.resample_from_infostate(state.current_player(), lambda: 0.5)
            assert view(twin, state.current_player()) == view(state, state.current_player())
        env.step(lowest_card(observation))
    with pytest.raises(ValueError, match="finished game"):
        game.state_from(env.observe("player_0"))


@pytest.mark.parametrize("name", ["glt", "greem"])
def test_openspiels_ismcts_plays_a_game(name):
    game, rng = glt_env.openspiel_game(name, num_hands=1), np.random.RandomState(0)
    bot = ISMCTSBot(game, RandomRolloutEvaluator(random_state=rng), 10.0, 4, random_state=rng)
    state = after(game, rng.permutation(game.num_distinct_actions()))
    while not state.is_terminal():
        state.apply_action(bot.step(state))
    assert sum(state.returns()) == pytest.approx(0)
    assert any(state.returns())


def test_a_bot_scores_as_the_same_rule_does_as_a_function():
    class Lowest:
        def __init__(self, player):
            self.player = player

        def step(self, state):
            return state.legal_actions(self.player)[0]

    # A one-hand game serves a longer one, hand by hand.
    agent = glt_env.openspiel_game(num_hands=1).as_agent([Lowest(player) for player in range(3)])
    results = [glt_env.match([each, "heuristic", "heuristic"], games=1, num_hands=2) for each in (agent, lowest_card)]
    assert np.array_equal(results[0].moves, results[1].moves)


def test_a_bots_illegal_card_raises():
    class Stubborn:
        def step(self, state):
            return 99

    with pytest.raises(glt_env.IllegalActionError, match="Stubborn chose 99"):
        glt_env.evaluate(glt_env.openspiel_game().as_agent(Stubborn()), games=1)


def test_a_learner_that_sees_its_own_turns_and_the_last_step_is_paid_for_every_hand():
    env = rl_environment.Environment(glt_env.openspiel_game(num_hands=2, reward="points"))
    env.seed(0)
    step, paid = env.reset(), np.zeros(3)
    while not step.last():
        player = step.current_player()
        paid[player] += 0 if step.first() else step.rewards[player]
        step = env.step([step.observations["legal_actions"][player][0]])
    paid += step.rewards
    assert paid.tolist() == env.get_state.returns()
    assert paid.sum() <= -2 * 27


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda state: pickle.loads(pickle.dumps(state))])
def test_a_copy_of_a_state_plays_on_alone(duplicate):
    state = after(glt_env.openspiel_game(), [*range(27), 2])
    before, twin = str(state), duplicate(state)
    assert str(twin) == before
    twin.apply_action(9)
    assert str(state) == before != str(twin)


def test_a_new_process_can_unpickle_a_game():
    code = "import pickle, sys; print(pickle.loads(sys.stdin.buffer.read()).new_initial_state().num_players())"
    game = pickle.dumps(glt_env.openspiel_game("greem", 3))
    assert subprocess.run([sys.executable, "-c", code], input=game, capture_output=True, check=True).stdout == b"3\n"


def test_bad_input_names_its_cause_and_changes_nothing():
    game = glt_env.openspiel_game()
    state = after(game, range(27))
    with pytest.raises(glt_env.IllegalActionError, match="not in their hand"):
        state.apply_action(26)
    assert (state.history(), str(state)) == ([*range(27)], str(after(game, range(27))))
    with pytest.raises(ValueError, match="card 0 cannot be dealt"):
        after(game, [0, 0])
    with pytest.raises(ValueError, match="player_id"):
        state.resample_from_infostate(3, lambda: 0.5)
    with pytest.raises(ValueError, match="action must be"):
        state.action_to_string(0, -2)
    with pytest.raises(ValueError, match="observations"):
        game.state_from(np.zeros(3))
    with pytest.raises(ValueError, match="spaces between"):
        pyspiel.load_game("python_good_little_tricks(suits=small)")
    with pytest.raises(ValueError, match="no forfeits"):
        glt_env.openspiel_game(on_illegal="forfeit")
    with pytest.raises(ValueError, match="a list of 3"):
        game.as_agent("ismcts")


def test_without_openspiel_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    with pytest.raises(ModuleNotFoundError, match=r'pip install "\.\[openspiel\]"'):
        glt_env.openspiel_game()


def test_openspiels_mcts_plays_a_game():
    game, rng = glt_env.openspiel_game(num_hands=2, suits=(2, 3, 4)), np.random.RandomState(0)
    bot, state = (
        MCTSBot(game, 2.0, 4, RandomRolloutEvaluator(random_state=rng), random_state=rng),
        game.new_initial_state(),
    )
    while not state.is_terminal():
        state.apply_action(rng.choice(state.legal_actions()) if state.is_chance_node() else bot.step(state))
    assert len(state.history()) == 2 * (9 + 9)


def test_a_view_that_the_games_lack_is_none_so_playthroughs_can_be_written():
    game = glt_env.openspiel_game(num_hands=1, suits=(2, 3, 4))
    assert make_observation(game, pyspiel.IIGObservationType(perfect_recall=False, public_info=False)) is None
    flags.FLAGS.mark_as_parsed()
    assert "IsTerminal() = True" in generate_playthrough.playthrough(str(game), None, seed=0)


@pytest.mark.parametrize("make_bot", [pyspiel.make_uniform_random_bot, UniformRandomBot], ids=["C++", "Python"])
def test_a_bot_that_is_bound_to_one_player_moves_for_no_other(make_bot):
    def bot(player):
        return make_bot(player, np.random.RandomState(0) if make_bot is UniformRandomBot else 0)

    game, options = glt_env.openspiel_game(num_hands=1), {"games": 1, "num_hands": 1}
    for bots in (bot(0), [bot(0), bot(2), bot(1)]):
        with pytest.raises(ValueError, match="one bot for each player"):
            glt_env.evaluate(game.as_agent(bots), **options)
    assert glt_env.evaluate(game.as_agent([bot(0), bot(1), bot(2)]), **options).games == 1
    env = glt_env.env()
    env.reset(seed=0)
    assert env.last()[0]["action_mask"][game.as_agent(bot(0)).act(env.last()[0])]


def test_the_search_bots_that_would_crash_are_refused():
    game, rollouts = glt_env.openspiel_game(), pyspiel.RandomRolloutEvaluator(1, 0)
    for bot in (pyspiel.MCTSBot(game, rollouts, 2.0, 4, 100, False, 0, False), pyspiel.ISMCTSBot(0, rollouts, 2.0, 4)):
        with pytest.raises(ValueError, match=r"C\+\+ search bots"):
            game.as_agent(bot)


@pytest.mark.parametrize(("game", "players"), [("glt", 3), ("greem", 4)])
def test_the_type_names_the_usual_number_of_players(game, players):
    assert glt_env.openspiel_game(game).get_type().parameter_specification["players"] == players


@pytest.mark.parametrize("label", ["plain", "3", "-1.5", "true", "", "a,b", "x=1", "f(x)", "'3'", "50%25", "a|b", "é"])
def test_any_text_option_survives_the_games_string(label, monkeypatch):
    def labelled(label="7"):
        return duets()

    monkeypatch.setattr(registry, "GAMES", dict(registry.GAMES))
    glt_env.register_game(labelled)
    game = glt_env.openspiel_game("labelled", label=label)
    assert pyspiel.load_game(str(game))._table.variant == {"label": label}
    assert pyspiel.load_game("python_labelled")._table.variant == {"label": "7"}
