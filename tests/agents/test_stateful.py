"""Agents with memory. The matches' and the Gymnasium environments' tests cover how they are seated."""

import threading
from collections import deque
from types import SimpleNamespace

import numpy as np
import pytest

import glt_env
from examples import stranger
from tests.agents.helpers import first_legal


class Diarist(glt_env.StatefulAgent):
    def begin_game(self):
        self.hands = []

    def act(self, observation):
        return first_legal(observation)

    def end_hand(self, observation):
        self.hands.append(observation)


@pytest.mark.parametrize("options", [{"num_players": 2}, {"game": "greem", "features": False}], ids=str)
def test_it_sees_each_finished_hand_from_its_own_seat(options):
    env = glt_env.env(num_hands=2, **options)
    agent, own_cards = Diarist(env), []
    agent.begin_game()
    env.reset(seed=0)
    while not any(env.terminations.values()):
        action = first_legal(env.last()[0])
        if env.agent_selection == "player_1":
            own_cards.append(action)
        agent.before_step(env, "player_1", action)
        env.step(action)
    field = env.observation_fields["played_by"]
    played = [np.flatnonzero(seen["observation"][field.slice].reshape(field.shape)[0]) for seen in agent.hands]
    assert np.array_equal(played, np.sort(np.reshape(own_cards, (2, -1))))
    assert not any(seen["action_mask"].any() for seen in agent.hands)
    assert np.array_equal(agent.hands[-1]["observation"], env.observe("player_1")["observation"])


@pytest.mark.parametrize(
    "use",
    [
        lambda: glt_env.nash_conv(Diarist, suits=(2, 4)),
        lambda: glt_env.endgame_gain(Diarist, 2, 1),
        lambda: glt_env.mixture([Diarist, "random"]),
        lambda: glt_env.make_agent("expert", glt_env.env(), opponents=Diarist),
    ],
)
def test_what_needs_probabilities_refuses_it(use):
    with pytest.raises(ValueError, match="Diarist is a StatefulAgent"):
        use()


class Hoarder(glt_env.StatefulAgent):
    """It notes its cards in each place where an agent might keep them, and never clears any."""

    __slots__ = ("in_a_slot",)
    in_the_class = set()  # noqa: RUF012

    def __init__(self, env, seed=None):
        super().__init__(env, seed)
        self.field, self.lock = env.observation_fields["hand"].slice, threading.Lock()
        self.nested, self.in_a_slot, self.flags = SimpleNamespace(sets=deque([set()])), set(), np.zeros(27, bool)
        self.by_method, self.by_lambda, enclosed = set(), set(), set()
        self.notes = [
            self.by_method.update,
            lambda cards: self.by_lambda.update(cards),
            lambda cards: enclosed.update(cards),
        ]
        self.recall = lambda: enclosed

    def act(self, observation):
        cards = np.flatnonzero(observation["observation"][self.field]).tolist()
        with self.lock:
            self.flags[cards] = True
        for note in (*self.notes, self.nested.sets[0].update, self.in_a_slot.update, self.in_the_class.update):
            note(cards)
        memories = [
            self.by_method,
            self.by_lambda,
            self.recall(),
            self.nested.sets[0],
            self.in_a_slot,
            self.in_the_class,
        ]
        assert [*map(len, memories), self.flags.sum()] == [9] * 7
        return first_legal(observation)


def test_no_memory_passes_between_seats_or_games_wherever_it_was_made():
    agent = Hoarder(glt_env.env())
    assert glt_env.match([agent] * 3, games=2, num_hands=1).moves.shape == (2, 3, 27)
    env = glt_env.GymEnv(opponent=agent, num_hands=1)
    for seed in range(2):
        observation, over = env.reset(seed=seed)[0], False
        while not over:
            observation, _, over, _, _ = env.step(first_legal(observation))
    assert not any([agent.by_lambda, agent.recall(), Hoarder.in_the_class, agent.flags.any()])


def test_copies_share_weights_and_luck():
    copies = []

    class Player(Diarist):
        def __init__(self, env):
            super().__init__(env)
            self.base, self.dice, self.weights = glt_env.make_agent("ppo", env), np.random.default_rng(0), np.ones(3)
            self.weights.flags.writeable = False

        def begin_game(self):
            super().begin_game()
            copies.append((self.base, id(self.weights), self.dice.random()))

    glt_env.evaluate(Player, games=2, num_hands=1)
    assert [len(set(column)) for column in zip(*copies, strict=True)] == [1, 1, 6]


def test_a_torch_module_is_copied_apart_from_its_frozen_parameters():
    import torch

    copies = []

    class Recurrent(Diarist):
        def begin_game(self):
            super().begin_game()
            copies.append(self.layer)

    agent = Recurrent(glt_env.env())
    agent.layer = torch.nn.Linear(2, 2)
    agent.layer.weight.requires_grad_(False)
    glt_env.evaluate(agent, games=1, num_hands=1)
    assert all(layer.weight is agent.layer.weight and layer.bias is not agent.layer.bias for layer in copies)
    assert torch.equal(copies[2].bias, agent.layer.bias)


def test_a_generator_is_refused_since_its_state_would_be_shared():
    agent = Diarist(glt_env.env())
    agent.plan = (card for card in range(3))
    with pytest.raises(ValueError, match="Make it in begin_game"):
        glt_env.evaluate(agent, games=1)


def test_the_adaptive_example_makes_up_for_a_partner_who_overbids():
    env = glt_env.raw_env("spades")
    partner = stranger.Biased(env, "heuristic", 2)
    adapted, plain = (
        stranger.margins(agent, partner, 6, 6) for agent in (stranger.Adaptive(env, "heuristic"), "heuristic")
    )
    assert (adapted - plain).mean() > 10


@pytest.mark.slow
def test_the_stranger_example_runs(capsys):
    stranger.main(seeds=2, steps=1, games=2, hands=2)
    assert capsys.readouterr().out.count("±") == 9
