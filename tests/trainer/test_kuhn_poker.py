"""Our algorithms on Kuhn poker, judged by OpenSpiel's exact exploitability in its own copy of the game."""

import pytest
import torch

import glt_env
from glt_env import Calls, Deck, TrickGame, call_by, no_play, register_game, start_play
from training import Config, load_policy, train

pyspiel = pytest.importorskip("pyspiel")
exploitability = pytest.importorskip("open_spiel.python.algorithms.exploitability").exploitability
TabularPolicy = pytest.importorskip("open_spiel.python.policy").TabularPolicy

GAME = pyspiel.load_game("kuhn_poker")
CALLS = Calls(["pass", "bet"], most=3)
PASS, BET = CALLS.named("pass"), CALLS.named("bet")


def has_folded(hand):
    return hand.called & BET != 0 and hand.calls[-1] == PASS


def before_play(hand):
    made = len(hand.calls)
    if made < 2 or (made == 2 and hand.calls[0] == PASS and hand.calls[1] == BET):
        return call_by(hand.dealer + 1 + made, PASS | BET)
    return no_play() if has_folded(hand) else start_play()


def score(hand, seat):
    if has_folded(hand):
        return -1 if hand.callers[-1] == seat else 1
    stake = 2 if hand.called & BET else 1
    return stake if hand.tricks_won[seat] else -stake


@register_game
def kuhn_poker():
    return TrickGame(Deck(["Spades"], "JQK"), 2, 1, score, (-2, 2), calls=CALLS, before_play=before_play)


class Network(torch.nn.Module):
    """It reads only the hand and the calls, which are all that OpenSpiel's tensor holds."""

    def __init__(self, env):
        super().__init__()
        seen, hidden = env.observation_fields, env.state_fields["other_hands"].slice
        self.seen = [
            at for name in ("hand", "called_by") for at in range(seen[name].slice.start, seen[name].slice.stop)
        ]
        self.state = [*self.seen, *range(hidden.start, hidden.stop)]
        self.actor, self.critic = (
            torch.nn.Sequential(torch.nn.Linear(len(inputs), 32), torch.nn.ReLU(), torch.nn.Linear(32, outputs))
            for inputs, outputs in ((self.seen, len(env.action_names)), (self.state, 2))
        )

    def forward(self, observations):
        return self.actor(observations[:, self.seen])

    def value(self, states):
        return self.critic(states[:, self.state])


# The KL term of mmd has no gradient in an update's first step, so it gets two.
SETTINGS = {"ppo": {}, "mmd": {"minibatch_size": 600}}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ppo", "mmd"])
@pytest.mark.parametrize("seed", [0, 1, 2])
def test_self_play_nears_equilibrium(name, seed, tmp_path):
    table, options = TabularPolicy(GAME), {"game": "kuhn_poker", "num_hands": 1, "reward": "points"}
    assert exploitability(GAME, table) == pytest.approx(0.458, abs=0.001)
    # Self-play circles a mixed equilibrium. Small steps and a lasting entropy bonus make it spiral in.
    rates = {"learning_rate": 0.002, "adam_rate": 0.001, "entropy": 0.2, "final_entropy": 0.1} | SETTINGS[name]
    sizes = {"games": 512, "steps": 5_000_000, "threads": 1, "sample_share": 1, "reward_scale": 1}
    config = Config(algorithm=name, seed=seed, gae_lambda=1, eval_against=(), out=tmp_path, **options | rates | sizes)
    agent = load_policy(train(config, network=Network, progress=False), network=Network)
    for key, row in table.state_lookup.items():  # such as "2pb": the king, after a pass and a bet
        calls = [{"p": "pass", "b": "bet"}[letter] for letter in key[1:]]
        seen = glt_env.observation_of(["JQK"[int(key[0])] + "S"], calls, seat=len(calls) % 2, **options)
        chances = agent.probabilities(seen["observation"][None], seen["action_mask"][None])
        table.action_probability_array[row] = chances[0, -2:]
    assert exploitability(GAME, table) < 0.05
