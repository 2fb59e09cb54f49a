"""Agents with memory. The matches' and the Gymnasium environments' tests cover how they are seated."""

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
