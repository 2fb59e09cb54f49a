"""Whole games for an algorithm, and exploration."""

from types import SimpleNamespace

import pytest
import torch

import glt_env
import training
from tests.trainer.helpers import Plain, assert_alike, rows, small_train

SHORT = {"steps": 32 * 27 * 2}
KINDS = {
    "self-play": {},
    "a pool": {"opponents": {"self": 1, "past": 1, "random": 1}},
    "win": {"reward": "win", "num_hands": 2, "game": "greem"},
}


def games_of(folder, then=lambda algorithm, games: games, **settings):
    """What `then` makes of the games of a run's last call of `targets`."""
    seen = []

    class Watching(training.PPO):
        def targets(self, games):
            assert games.states.shape[:2] == games.masks.shape[:2] == games.valid.shape
            seen.append(then(self, games))
            return super().targets(games)

    small_train(folder, algorithm=Watching, **{"steps": 1, "threads": 1} | settings)
    return seen[-1]


@pytest.mark.parametrize("settings", KINDS.values(), ids=KINDS)
def test_an_override_that_changes_nothing_gives_the_same_weights(settings, tmp_path):
    class Same(training.PPO):
        def targets(self, games):
            games.output_of(self.model)
            return super().targets(games.replace(rewards=games.rewards.clone()))

    own = small_train(tmp_path / "a", algorithm=Same, **SHORT | settings)
    assert_alike(own, small_train(tmp_path / "b", **SHORT | settings))


@pytest.mark.parametrize("settings", KINDS.values(), ids=KINDS)
def test_the_fields_describe_the_games_as_they_were_played(settings, tmp_path):
    def with_outputs(algorithm, games):
        return games, games.output_of(algorithm.model), games.output_of(algorithm.network)

    games, output, through_network = games_of(tmp_path, with_outputs, **settings)
    valid, learner = games.valid, games.learner
    assert (valid[:-1] >= valid[1:]).all()
    assert torch.equal(games.masks.sum(dim=2) > 1, valid)
    assert torch.equal(games.masks.gather(2, games.actions[..., None])[..., 0], valid)
    assert torch.equal(learner, valid) == ("opponents" not in settings)
    assert not games.rewards[~valid].any()
    assert not games.values[~learner].any()
    assert not games.log_policy[~learner].any()
    assert games.observations[valid].any(dim=1).all()
    torch.testing.assert_close(output.values[learner], games.values[learner])
    torch.testing.assert_close(output.log_policy[learner], games.log_policy[learner])
    torch.testing.assert_close(through_network.log_policy, output.log_policy)
    torch.testing.assert_close(output.log_policy[valid].exp().sum(dim=1), torch.ones(int(valid.sum())))


def test_a_forced_lead_is_no_turn_and_each_game_pays_its_rewards_once(tmp_path):
    games = games_of(tmp_path, num_players=2, suits=(2, 3, 4), reward="win", num_hands=4, games=400)
    assert torch.equal(games.masks.sum(dim=2) > 1, games.valid)
    env = glt_env.batch_env(1, num_players=2, suits=(2, 3, 4), num_hands=4)
    left = env.observation_fields["hands_left"].slice
    from_the_start = (games.observations[0, :, left] == torch.tensor(env.reset(seed=0).observation[:, left])).all(dim=1)
    assert 200 < from_the_start.sum() < 400  # some whole hands are forced
    wins = games.rewards.sum(dim=0)[from_the_start] * 0.2 + 1 / 2
    assert {round(win, 3) for win in wins.flatten().tolist()} <= {0, 0.5, 1}


def test_targets_by_seat_and_extras_reach_the_loss_from_the_mover(tmp_path):
    class Marked(training.PPO):
        def targets(self, games):
            by_seat = torch.arange(3.0).expand_as(games.rewards)
            return games.actions.float(), by_seat, {"seat": games.players, "state": games.states}

        def loss(self, batch, output):
            assert torch.equal(batch.returns, ((batch.extras["seat"][:, None] + torch.arange(3)) % 3).float())
            assert torch.equal(batch.extras["state"], batch.states)
            loss, _ = super().loss(batch, output)
            return loss, {"agreement": torch.corrcoef(torch.stack([batch.advantages, batch.actions]))[0, 1]}

    run = small_train(tmp_path, Plain, algorithm=Marked, against="random", **SHORT)
    assert rows(run)[-1]["agreement"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("targets", "words"),
    [
        (lambda self, games: games.rewards, "must return the advantages, the returns"),
        (lambda self, games: (games.rewards, games.rewards), "must give advantages the shape"),
        (lambda self, games: (games.actions, games.rewards, {"x": games.actions[0]}), "must give 'x' the shape"),
        (lambda self, games: (games.actions, games.rewards / 0), "returned NaN"),
        (lambda self, games: games.replace(reward=games.rewards), "no field 'reward'"),
        (lambda self, games: games.replace(rewards=games.actions), "rewards must be a tensor of shape"),
    ],
    ids=range(6),
)
def test_wrong_targets_are_named(targets, words, tmp_path):
    with pytest.raises((ValueError, FloatingPointError), match=f"Mine.*{words}"):
        small_train(tmp_path / "run", algorithm=type("Mine", (training.PPO,), {"targets": targets}))


@pytest.mark.slow
def test_exploration_plays_other_moves_and_leaves_the_expected_returns_as_they_were(tmp_path):
    class Lowest(training.PPO):
        def behaviour(self, output, masks, progress):
            chances = masks * (0.1 + torch.nn.functional.one_hot(masks.int().argmax(dim=1), masks.shape[1]))
            return (chances / chances.sum(dim=1, keepdim=True)).log()

        def targets(self, games):
            _, returns = targets = super().targets(games)
            leaders = games.players[0, :, None]
            self.first = returns[0].gather(1, leaders), games.rewards.sum(dim=0).gather(1, leaders)
            self.lowest = (games.actions == games.masks.int().argmax(dim=2))[games.valid].float().mean()
            return targets

    settings = {"suits": (2, 3, 4), "games": 20_000, "steps": 1, "threads": 1, "gae_lambda": 1, "sample_share": 0.01}
    plain, exploring = Lowest(), Lowest()
    small_train(tmp_path / "a", algorithm=plain, **settings)
    small_train(tmp_path / "b", algorithm=exploring, exploration=0.6, **settings)
    wanted, (corrected, played) = float(plain.first[0].mean()), (float(part.mean()) for part in exploring.first)
    assert exploring.lowest < plain.lowest - 0.15
    assert abs(corrected - wanted) < abs(played - wanted) / 2


def loss_and_gradient(logits, old_logits, **settings):
    """Of PPO, for one decision in which the second action was played, and was no better than expected."""
    logits, masks = torch.tensor([logits], requires_grad=True), torch.tensor([[True, True, False]])

    class OneDecision(training.Batch):
        old_log_policy = torch.tensor([old_logits]).log_softmax(dim=1)
        actions, advantages, returns, progress = torch.tensor([1]), torch.zeros(1), torch.zeros(1, 3), 0.5

        def __init__(self):
            self.masks = masks

        def __len__(self):
            return 1

    algorithm = training.PPO()
    algorithm.config = training.Config(**settings)
    output = SimpleNamespace(log_policy=logits.log_softmax(dim=1), values=torch.zeros(1, 3))
    loss, metrics = algorithm.loss(OneDecision(), output)
    return metrics, torch.autograd.grad(loss, logits)[0][0].tolist()


def test_the_log_barrier_pulls_on_an_action_that_entropy_has_lost():
    given_up = [0.0, -40.0, -1e9]
    assert loss_and_gradient(given_up, given_up, entropy=1)[1] == pytest.approx([0, 0, 0], abs=1e-9)
    _, gradient = loss_and_gradient(given_up, given_up, log_barrier=0.3, final_log_barrier=0.1)
    assert gradient == pytest.approx([0.1, -0.1, 0], abs=1e-6)


def test_exploring_an_action_that_is_all_but_ruled_out_does_not_overflow():
    metrics, gradient = loss_and_gradient([0.0, -50.0, -1e9], [0.0, -200.0, -1e9])
    assert metrics["approx_kl"].isfinite()
    assert torch.tensor(gradient).isfinite().all()
