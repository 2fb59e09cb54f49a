"""The compiled network, held to the same network in torch."""

import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import glt_env
from tests.tables import every_table
from training import SuitNetwork, save_policy
from training.networks.suit_network import SuitModel


def positions(env, steps):
    """States and masks from random play, forced moves included."""
    random, step, states, masks = np.random.default_rng(0), env.reset(seed=0), [], []
    for _ in range(steps):
        states.append(env.state())
        masks.append(step.action_mask)
        step = env.step((step.action_mask * (1 + random.random(step.action_mask.shape))).argmax(axis=1))
    return torch.tensor(np.concatenate(states)), torch.tensor(np.concatenate(masks) != 0)


def assert_same_as_torch(model, states, masks):
    compiled = model(model.encode(states), masks)[:2]
    exact = copy.deepcopy(model).double()
    expected = exact.in_torch(states, masks)
    for found, wanted in zip(compiled, expected, strict=True):
        torch.testing.assert_close(found.double(), wanted, atol=1e-5, rtol=1e-4)
    directions = [torch.randn_like(output) for output in compiled]
    gradients = torch.autograd.grad(compiled, list(model.parameters()), directions)
    wanted = torch.autograd.grad(expected, list(exact.parameters()), [direction.double() for direction in directions])
    for (name, _), found, right in zip(model.named_parameters(), gradients, wanted, strict=True):
        assert (found - right).norm() < 1e-3 * right.norm(), name


@every_table
@pytest.mark.parametrize("kind", ["suit-network", "history-network"])
def test_its_outputs_and_gradients_are_torchs_at_every_table(options, kind):
    torch.manual_seed(0)
    env = glt_env.batch_env(7, reward="win", **options)
    assert_same_as_torch(SuitModel(env, 24, 2, kind), *positions(env, 20))


@pytest.mark.parametrize("game", ["hearts", "oh_hell", "spades"])
def test_they_are_torchs_for_passes_and_bids_too(game):
    torch.manual_seed(0)
    env = glt_env.batch_env(7, game=game)
    assert_same_as_torch(SuitModel(env, 24, 2, "history-network"), *positions(env, 30))


@pytest.mark.parametrize(("width", "depth"), [(8, 1), (65, 1), (96, 3), (130, 2)])
def test_any_size_will_do_even_if_every_card_is_legal_or_none(width, depth):
    torch.manual_seed(0)
    env = glt_env.batch_env(10)
    states, masks = positions(env, 20)
    states[:70], masks[:70], masks[-1] = 1, True, False
    states[:, env.state_fields["turn"].slice.start + 1] = 0  # in any state, nobody else is on turn
    assert_same_as_torch(SuitModel(env, width, depth), states, masks)


def test_it_follows_weights_that_change_in_place():
    torch.manual_seed(0)
    env = glt_env.batch_env(4)
    model, inputs = SuitModel(env, 16, 1), positions(env, 3)
    assert_same_as_torch(model, *inputs)
    model.critic[1].weight.data *= -2
    assert_same_as_torch(model, *inputs)


def test_frozen_weights_and_second_derivatives_work_as_in_torch():
    torch.manual_seed(0)
    env = glt_env.batch_env(4)
    model, (states, masks) = SuitModel(env, 16, 1), positions(env, 3)
    model.suit.requires_grad_(False)

    def curvature(outputs):
        loss = sum(output.square().sum() for output in outputs[:2])
        [gradient] = torch.autograd.grad(loss, model.trunk[0].weight, create_graph=True)
        return torch.autograd.grad(gradient.square().sum(), model.context.weight)

    torch.testing.assert_close(curvature(model(model.encode(states), masks)), curvature(model.in_torch(states, masks)))


@pytest.fixture(scope="module")
def shipped():
    env, file = glt_env.batch_env(200), glt_env.PolicyFile.shipped()
    states, masks = positions(env, 25)
    return glt_env.CompiledNetwork(env, file.architecture), file.weights, states.numpy(), masks.numpy()


def test_a_row_does_not_depend_on_the_batch_or_on_other_threads(shipped):
    network, weights, states, masks = shipped
    logits, values = network.outputs(weights, states, masks)
    with ThreadPoolExecutor(3) as pool:
        parts = list(pool.map(lambda first: network.outputs(weights, states[first::9], masks[first::9]), range(9)))
    for first, (part_logits, part_values) in enumerate(parts):
        assert np.array_equal(part_logits, logits[first::9])
        assert np.array_equal(part_values, values[first::9])
    assert np.array_equal(logits, glt_env.make_agent("ppo", glt_env.env()).logits(states[:, :1221], masks))


def test_a_kept_pass_is_used_only_for_the_arrays_that_it_was_made_from(shipped):
    network, weights, states, masks = shipped
    for count in (300, len(masks)):  # the second is more than can be kept
        own_states, own_masks = states[:count].copy(), masks[:count].copy()
        directions = network.outputs(weights, own_states, own_masks)
        wanted = network.gradients(weights, own_states, own_masks, *directions)
        changed = weights | {"suit.weight": -weights["suit.weight"]}
        for kept in (
            (weights, own_states, own_masks),
            (changed, own_states, own_masks),
            (weights, own_states[::-1], own_masks),
            (weights, own_states, own_masks[::-1]),
        ):
            network.outputs(*kept, keep=True)
            found = network.gradients(weights, own_states, own_masks, *directions)
            assert all(np.array_equal(found[name], wanted[name]) for name in wanted)


def test_no_rows_give_no_outputs_and_gradients_of_zero(shipped):
    network, weights, states, masks = shipped
    logits, values = network.outputs(weights, states[:0], masks[:0])
    assert (logits.shape, values.shape) == ((0, 27), (0, 3))
    gradients = network.gradients(weights, states[:0], masks[:0], logits, values)
    assert gradients.keys() == {name for name, array in weights.items() if array.dtype.kind == "f"}
    assert not any(gradient.any() for gradient in gradients.values())


@pytest.mark.parametrize(
    ("name", "spoil", "words"),
    [
        ("states", lambda states: states[:, :1221], "rows of 1440 numbers"),
        ("states", lambda states: 2 * states, "only 0 and 1"),
        ("masks", lambda masks: masks[:3], "one mask for each"),
        ("of_logits", lambda gradient: gradient[:3], r"of_logits must be numbers with shape \(4, 27\)"),
        ("of_values", lambda gradient: gradient.astype(str), "of_values must be numbers"),
        ("weights", lambda weights: weights | {"suit_of": weights["suit_of"] + 1}, "'suit_of' points outside"),
        ("weights", lambda weights: weights | {"value.bias": np.zeros(4)}, "'value.bias' has the shape"),
        ("weights", lambda weights: {"suit_of": weights["suit_of"]}, "lacks the weights 'suit_inputs'"),
    ],
)
def test_arrays_that_do_not_fit_are_refused(shipped, name, spoil, words):
    network, weights, states, masks = shipped
    arguments = {"weights": weights, "states": states[:4], "masks": masks[:4]}
    arguments |= {"of_logits": np.ones((4, 27)), "of_values": np.ones((4, 3))}
    with pytest.raises(ValueError, match=words):
        network.gradients(**arguments | {name: spoil(arguments[name])})


@pytest.mark.parametrize(("width", "kind"), [(20, None), (21, None), (50, None), (50, "history-network")])
def test_a_widened_network_computes_the_same_and_its_new_units_can_learn(width, kind, tmp_path):
    torch.manual_seed(0)
    env = glt_env.batch_env(8)
    narrow, (states, _) = SuitNetwork(env, width=20, depth=2, kind=kind), positions(env, 10)
    save_policy(narrow, tmp_path / "narrow.safetensors", env)
    wide = SuitNetwork.from_policy(tmp_path / "narrow.safetensors", width=width)
    assert wide.embed(states[:, :1221]).shape == (80, width)
    torch.testing.assert_close(wide(states[:, :1221]), narrow(states[:, :1221]))
    torch.testing.assert_close(wide.value(states), narrow.value(states))
    wide.value(states).sum().backward()
    assert dict(wide.named_parameters())["_model.value.weight"].grad[:, 20:].any() == (width > 20)
    with pytest.raises(ValueError, match="has width 20 and cannot shrink"):
        SuitNetwork.from_policy(tmp_path / "narrow.safetensors", width=19)
