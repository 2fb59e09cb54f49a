"""The arithmetic of learning, and that each algorithm learns."""

from threading import Event

import numpy as np
import pytest
import torch

import glt_env
from glt_env.envs.base import simulator_of
from tests.tables import every_table
from tests.trainer.helpers import Plain, rows, small_config, small_train, watch_deals
from tests.trainer.test_targets import games_of
from training import PPO, Batch, Config, Output, train
from training.algorithms.batch import reweighted
from training.algorithms.objective import Objective
from training.algorithms.opponents import OpponentPool, PastPolicies
from training.algorithms.returns import lambda_returns
from training.algorithms.rollout import Collector, sample_actions
from training.networks.playing import TorchPolicy
from training.networks.suit_network import PoolSuits, SuitModel
from training.optimisation.minibatches import Plan, draw_minibatches
from training.optimisation.optimiser import Optimiser, orthogonalised


def collect(env, model, reward_scale):
    algorithm = PPO()
    algorithm.config = Config(gae_lambda=1.0)
    pool = OpponentPool({"self": 1}, {}, PastPolicies(), model)
    return Collector(env, pool, Objective(algorithm, "ppo", None), reward_scale).collect(model, 0.0, 5, Event())


def log_policy_of(model, env, step):
    return model.output(model.encode(torch.tensor(env.state())), torch.tensor(step.action_mask != 0)).log_policy


def test_returns_of_a_hand_worked_by_hand():
    # Players 0, 1, 1 and 0 move. Player 1's card at step 2 is forced, and player 0's last card pays both.
    rewards = torch.tensor([[0.0, 0], [0, 0], [0, 0], [-4, 4]])[:, None]
    values = torch.tensor([[1.0, -1], [2, -2], [99, 99], [-2, 2]])[:, None]
    decided = torch.tensor([[True], [True], [False], [True]])
    returns = lambda_returns(rewards, values, decided, gamma=1.0, gae_lambda=0.5)[:, 0]
    # Step 1 gets (4 + 2) / 2 = 3 for player 1, and step 0 gets (-3 + 2) / 2 for player 0.
    assert returns[[0, 1, 3]].tolist() == [[-0.5, 0.5], [-3, 3], [-4, 4]]
    discounted = lambda_returns(rewards, values, decided, gamma=0.5, gae_lambda=1.0)[:, 0]
    assert discounted[[0, 1, 3], 0].tolist() == [-1, -2, -4]


@pytest.mark.parametrize("num_players", [2, 4])
def test_each_decision_is_credited_with_its_own_movers_margin(num_players):
    env = glt_env.batch_env(1, num_players=num_players, num_hands=1, autoreset=False)
    model = SuitModel(env, 16, 1)
    played, movers = collect(env, model, 10.0), []
    again = glt_env.batch_env(1, **env.options, autoreset=False)
    step = again.reset(options={"deals": [simulator_of(env).rows["deal"][0, :27].tolist()]})
    for action in played.actions.tolist():
        movers.append(step.player[0])
        step = again.step([action], skip_forced=True)
    margins = step.rewards[0, movers] / 10
    assert margins.any()
    assert played.returns[:, 0].numpy() == pytest.approx(margins)
    values = model.output(played.encoded, played.masks).values[:, 0].detach().numpy()
    assert played.advantages.numpy() == pytest.approx(margins - values, abs=1e-5)


@pytest.mark.parametrize("settings", [{"num_hands": 3}, {"game": "hearts", "play_to": 40}], ids=str)
def test_shaping_pays_for_a_good_hand_and_adds_the_same_to_every_whole_game(settings, tmp_path):
    games = games_of(tmp_path, reward="win", games=128, **settings)
    players, columns = games.rewards.shape[2], torch.arange(games.rewards.shape[1])
    assert (games.rewards.abs().sum(dim=2) > 1e-4).sum(dim=0).max() > 1
    wins = 0.2 * games.rewards.sum(dim=0) + 1 / players
    assert np.isin(wins.numpy().round(3), np.float32([0, 0.333, 0.5, 1])).all()
    first_payment = games.rewards[(games.rewards.abs().sum(dim=2) > 1e-4).int().argmax(dim=0), columns]
    assert np.corrcoef(first_payment.flatten(), wins.flatten())[0, 1] > 0.3


def test_shaped_returns_from_the_first_decision_are_the_win_less_a_fair_share():
    env = glt_env.batch_env(40, num_hands=2, reward="win", autoreset=False)
    played = collect(env, SuitModel(env, 16, 1), 1.0)
    wins = played.returns[:30].numpy() * 0.2 + 1 / 3
    assert np.allclose(wins.sum(axis=1), 1, atol=1e-5)
    assert np.isin(wins.round(3), np.float32([0, 0.333, 0.5, 1])).all()


@pytest.mark.parametrize(
    ("reward", "num_hands", "reads"), [("win", 2, True), ("win", 1, False), ("margin", 2, False), ("points", 1, False)]
)
def test_a_network_reads_the_totals_only_if_training_varies_them(reward, num_hands, reads):
    env = glt_env.batch_env(1, reward=reward, num_hands=num_hands)
    assert (env.observation_fields["lead"].slice.start in SuitModel(env, 16, 1).table_inputs) == reads


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_masking_makes_no_nan_and_leaves_illegal_cards_no_probability(dtype):
    env = glt_env.batch_env(64)
    step = env.reset(seed=0)
    masks, model = torch.tensor(step.action_mask), SuitModel(env, 16, 1).to(dtype)
    with torch.no_grad():
        model.context.bias *= 1e4
    log_policy = log_policy_of(model, env, step)
    assert not log_policy.exp()[masks == 0].any()
    (log_policy.exp() * log_policy).sum().backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters() if weight.grad is not None)
    for extreme in (0.0, 1 - 2**-24):
        assert masks.gather(1, sample_actions(log_policy.detach(), torch.full((64, 1), extreme))[:, None]).all()


@every_table
def test_a_saved_policy_plays_as_the_one_in_memory_and_neither_sees_a_hidden_card(options, tmp_path):
    env = glt_env.batch_env(16, reward="win", **options)
    torch.manual_seed(0)
    model = SuitModel(env, 24, 2)
    with torch.no_grad():
        model.context.weight *= 300
    weights = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    glt_env.PolicyFile(weights, env.options, model.architecture).save(tmp_path / "policy.safetensors")
    stored, step = glt_env.make_agent(tmp_path, env), env.reset(seed=0)
    for _ in range(env.steps_per_hand + 3):
        with torch.no_grad():
            with_state = log_policy_of(model, env, step).exp()
        for policy in (stored, TorchPolicy(env, model)):
            assert policy.probabilities(step.observation, step.action_mask) == pytest.approx(with_state, abs=1e-4)
        step = env.step(stored.act_batch(step.observation, step.action_mask))


def test_the_pooling_has_the_right_gradient():
    inputs = torch.randn(12, 5, dtype=torch.float64, generator=torch.Generator().manual_seed(0), requires_grad=True)
    assert torch.autograd.gradcheck(lambda rows: PoolSuits.apply(rows.clone(), 4, torch.tensor([0, 7, 7])), inputs)


def test_sampled_decisions_give_the_gradient_of_all_of_them():
    env = glt_env.batch_env(64, num_hands=1, autoreset=False)
    rollout = collect(env, SuitModel(env, 16, 1), 1.0)
    size = rollout.advantages.abs()
    config, plan = Config(sample_share=0.4), Plan(steps=1, size=100 * len(rollout))
    drawn, weights = (torch.tensor(part[0]) for part in draw_minibatches(config, size.numpy(), plan, seed=0))
    assert size[drawn].mean() > 1.2 * size.mean()

    scale = torch.ones((), requires_grad=True)
    hidden = scale * size[drawn, None]
    output = reweighted(Output(2 * hidden, hidden, ({"hidden": hidden},), hidden), weights)
    (output.log_policy.mean() + output.extras[0]["hidden"].mean()).backward()
    assert float(scale.grad) == pytest.approx(3 * float(size.mean()), rel=0.01)


def test_a_second_network_gets_the_gradient_of_all_the_decisions_too():
    env = glt_env.batch_env(64, num_hands=1, autoreset=False)
    rollout, second = collect(env, SuitModel(env, 16, 1), 1.0), Plain(env)
    parts = draw_minibatches(Config(), rollout.advantages.numpy(), Plan(steps=1, size=10 * len(rollout)), seed=0)
    drawn, weights = (torch.tensor(part[0]) for part in parts)
    batch = Batch(rollout, drawn, 0.0, weights)
    (batch.output_of(second).values[:, 0] * batch.advantages.abs()).mean().backward()
    assert float(second.value.bias.grad[0]) == pytest.approx(float(rollout.advantages.abs().mean()), rel=0.02)


def test_a_batchs_states_are_those_in_which_its_cards_were_played():
    env = glt_env.batch_env(16, num_players=4, num_hands=2, reward="win", autoreset=False)
    model = SuitModel(env, 16, 1)
    rollout = collect(env, model, 1.0)
    batch = Batch(rollout, torch.arange(len(rollout)).flip(0), 0.0)
    assert torch.equal(model.encode(batch.states.to(torch.int8)), rollout.encoded.flip(0))
    assert batch.played(batch.observations[:, env.observation_fields["hand"].slice]).all()
    torch.testing.assert_close(batch.old_log_policy, batch.output_of(model).log_policy)


def test_a_worker_whose_learner_never_has_a_choice_takes_part_all_the_same(tmp_path):
    run = small_train(tmp_path, num_players=4, suits=(2, 3, 4), games=2, steps=16 * 40, against="random")
    assert {row["decisions"] for row in rows(run)} == {0, 1, 2}


def test_our_adam_is_torchs():
    ours, theirs = torch.nn.Linear(9, 9), torch.nn.Linear(9, 9)
    theirs.load_state_dict(ours.state_dict())
    optimiser, reference = (
        Optimiser(ours, torch.float32, False, 0),
        torch.optim.Adam(theirs.parameters(), 0.1, (0.9, 0.99)),
    )
    for _ in range(3):
        for weight in theirs.parameters():
            weight.grad = torch.randn_like(weight)
        optimiser.gradient[:] = torch.cat([weight.grad.flatten() for weight in theirs.parameters()])
        optimiser.step(0, 0.1, lambda jobs: [job() for job in jobs])
        reference.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_muon_evens_out_singular_values():
    matrix = torch.randn(64, 16, generator=torch.Generator().manual_seed(0)) * torch.linspace(1, 6, 16)
    values = torch.linalg.svdvals(orthogonalised(matrix))
    assert 0.5 < values.min() < values.max() < 1.5


@pytest.mark.parametrize(
    "changes", [{}, {"game": "greem", "algorithm": "mmd"}, {"against": "heuristic"}, {"algorithm": "dmc"}], ids=str
)
def test_a_short_run_beats_its_own_untrained_start(changes, tmp_path):
    settings = {"games": 256, "minibatch_size": 512, "width": 32, "threads": 1, "eval_against": (), **changes}
    untrained = train(
        small_config(**settings, steps=1, learning_rate=0, adam_rate=0, out=tmp_path / "a"), progress=False
    )
    trained = train(small_config(**settings, steps=250_000, out=tmp_path / "b"), progress=False)
    opponent = changes.get("against", untrained)
    before, after = (glt_env.evaluate(run, opponent, games=1000, num_hands=1) for run in (untrained, trained))
    assert after.margin_ci[0] > before.margin_ci[1] + 1


def test_a_win_run_starts_as_its_margin_policy_and_then_reads_the_totals(small_run, tmp_path):
    def chances(policy):
        env = glt_env.batch_env(32)
        step = env.reset(seed=0)
        for _ in range(2 * env.steps_per_hand):
            step = env.step(step.action_mask.argmax(axis=1))
        level = step.observation.copy()
        level[:, env.observation_fields["lead"].slice] = 0
        agent = glt_env.make_agent(policy, env)
        return np.array([agent.probabilities(seen, step.action_mask) for seen in (step.observation, level)])

    still = small_config(reward="win", init=small_run, steps=1, learning_rate=0, adam_rate=0, out=tmp_path / "a")
    assert (chances(small_run)[0] == chances(small_run)[1]).all()
    assert chances(train(still, progress=False)) == pytest.approx(chances(small_run), abs=1e-6)
    moved = train(small_config(reward="win", init=small_run, out=tmp_path / "b"), progress=False)
    assert (chances(moved)[0] != chances(moved)[1]).any()


def test_training_never_deals_the_same_game_twice_or_one_that_a_match_deals(tmp_path):
    with watch_deals(dealt := []):
        runs = [train(small_config(seed=seed, out=tmp_path / str(seed)), progress=False) for seed in (0, 1)]
    assert len(dealt) == 32 * sum(len(rows(run)) for run in runs)
    for seed in (0, 1):
        env = glt_env.batch_env(200, num_hands=1)
        env.reset(seed=glt_env.match(["random"] * 3, games=200, seed=seed, num_hands=1).seeds)
        dealt.extend(deal.tobytes().hex() for deal in simulator_of(env).rows["deal"])
    assert len(set(dealt)) == len(dealt)


@pytest.mark.slow
@pytest.mark.parametrize(("game", "opponent", "margin"), [("glt", "random", 3.5), ("greem", "heuristic", 0)])
def test_a_quarter_of_the_default_run_is_strong_already(game, opponent, margin, tmp_path):
    run = train(Config(game=game, steps=2_000_000, out=tmp_path), progress=False)
    assert glt_env.evaluate(run, opponent).margin_ci[0] > margin


@pytest.mark.slow
@pytest.mark.parametrize(("algorithm", "margin"), [("mmd", 4), ("dmc", 2)])
def test_the_other_algorithms_beat_the_heuristic_in_four_million_steps(algorithm, margin, tmp_path):
    run = train(Config(algorithm=algorithm, steps=4_000_000, eval_against=(), out=tmp_path), progress=False)
    assert glt_env.evaluate(run, "heuristic").margin_ci[0] > margin
