"""The standard network that reads the whole history."""

import numpy as np
import pytest
import torch

import glt_env
from training import Config, SuitNetwork, save_policy, train
from training.optimisation.optimiser import Optimiser

NINE_CARDS = {"num_players": 3, "suits": (2, 3, 4), "num_hands": 1}


@pytest.fixture(scope="module")
def choices():
    """The observations and masks of the different choices that random play meets on nine cards."""
    env = glt_env.batch_env(60_000, autoreset=False, **NINE_CARDS)
    agent, steps = glt_env.make_agent("random", env, seed=0), [env.reset(seed=0)]
    for _ in range(5):  # the last trick offers no choice
        steps.append(env.step(agent.act_batch(steps[-1].observation, steps[-1].action_mask)))
    observations = np.concatenate([step.observation for step in steps])
    masks = np.concatenate([step.action_mask for step in steps])
    rows = different(observations)
    rows = rows[masks[rows].sum(axis=1) > 1]
    return observations[rows], masks[rows]


def different(flags):
    packed = np.ascontiguousarray(np.packbits(flags, axis=1))
    return np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True)[1]


@pytest.mark.parametrize(("kind", "all_of_them"), [("history-network", True), ("suit-network", False)])
def test_only_the_history_network_tells_all_information_states_apart(choices, kind, all_of_them):
    observations, _ = choices
    inputs = glt_env.CompiledNetwork.inputs(glt_env.batch_env(1, **NINE_CARDS), kind=kind)
    read = np.concatenate([inputs[name].ravel() for name in ("suit_inputs", "card_inputs", "table_inputs")])
    assert len(observations) > 15_000
    assert (len(different(observations[:, read])) == len(observations)) == all_of_them


@pytest.mark.parametrize("game", ["hearts", "oh_hell", "spades"])
def test_it_reads_every_entry_of_an_observation_but_the_totals(game):
    env = glt_env.batch_env(1, game=game)
    inputs = glt_env.CompiledNetwork.inputs(env, kind="history-network")
    read = {int(entry) for name in ("suit_inputs", "card_inputs", "table_inputs") for entry in inputs[name].ravel()}
    skipped = (*env.state_groups["totals"], *env.state_groups["race"])
    slices = [field.slice for name, field in env.observation_fields.items() if name not in skipped]
    assert read == {entry for where in slices for entry in range(where.start, where.stop)}


def test_a_saved_network_bids_and_plays_as_it_did_in_memory(tmp_path):
    torch.manual_seed(0)
    env, path = glt_env.batch_env(8, game="spades"), tmp_path / "mine.safetensors"
    save_policy(SuitNetwork(env, width=16), path, env)
    network, agent, step = SuitNetwork.from_policy(path), glt_env.make_agent(path, env), env.reset(seed=0)
    for _ in range(6):
        legal, logits = step.action_mask == 1, network(torch.tensor(step.observation)).detach().numpy()
        assert agent.logits(step.observation, step.action_mask)[legal] == pytest.approx(logits[legal], abs=1e-6)
        assert logits[legal].std() > 1e-4
        step = env.step(legal.argmax(axis=1))


def test_a_kind_that_does_not_exist_or_cannot_bid_is_refused():
    with pytest.raises(ValueError, match="has bids; use history-network"):
        SuitNetwork(glt_env.batch_env(1, game="spades"), kind="suit-network")
    with pytest.raises(ValueError, match=r"kind.*history-network"):
        SuitNetwork(glt_env.batch_env(1), kind="history")


@pytest.mark.slow
def test_fitted_to_cfrs_policy_it_is_close_to_an_equilibrium(choices, tmp_path):
    torch.manual_seed(0)
    env, steps = glt_env.batch_env(1, **NINE_CARDS), 800
    targets = torch.tensor(glt_env.solve(**NINE_CARDS).probabilities(*choices))
    observations, masks = map(torch.tensor, choices)
    network = SuitNetwork(env, kind="history-network")
    optimiser = Optimiser(network, torch.float32, use_muon=True, weight_decay=0)
    for step in range(steps):
        rows, scale = torch.randint(len(masks), (1024,)), 1 - step / steps
        logits = network(observations[rows]).masked_fill(masks[rows] == 0, -1e9)
        loss = torch.nn.functional.cross_entropy(logits, targets[rows])
        gradients = torch.autograd.grad(loss, optimiser.parameters, materialize_grads=True)
        torch.cat([gradient.flatten() for gradient in gradients], out=optimiser.gradient)
        optimiser.step(0.03 * scale, 0.003 * scale, lambda jobs: [job() for job in jobs])
    save_policy(network, tmp_path / "fitted.safetensors", env)
    fitted = glt_env.make_agent(tmp_path / "fitted.safetensors", env, sample=True)
    assert glt_env.nash_conv(fitted, **NINE_CARDS).nash_conv < 0.03


@pytest.mark.slow
@pytest.mark.parametrize("game", ["hearts", "oh_hell", "spades"])
def test_a_default_run_beats_the_heuristic(game, tmp_path):
    run = train(Config(game=game, out=tmp_path), progress=False)
    assert glt_env.evaluate(run, "heuristic", games=1000, seed=1).margin_ci[0] > 0
