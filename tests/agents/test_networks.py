"""The compiled standard network, users' own networks, and playing under other rules."""

import dataclasses

import numpy as np
import pytest

import glt_env
from tests.agents.helpers import one_by_one, positions, shipped_tables


def plain_logits(file, observations):
    """The standard network in a few matrix products, in float64."""
    weights = {name: array.astype(float) if array.dtype.kind == "f" else array for name, array in file.weights.items()}
    suits = np.maximum(observations[:, weights["suit_inputs"]] @ weights["suit.weight"].T, 0)
    hidden = np.concatenate([suits.sum(axis=1), observations[:, weights["table_inputs"]]], axis=1)
    for layer in range(file.architecture["depth"]):
        hidden = np.maximum(hidden @ weights[f"trunk.{layer}.weight"].T + weights[f"trunk.{layer}.bias"], 0)
    shift, readout = np.split((hidden @ weights["context.weight"].T + weights["context.bias"])[:, None], 2, axis=2)
    cards = np.concatenate([observations[:, weights["card_inputs"]], suits[:, weights["suit_of"]]], axis=2)
    return (np.maximum(cards @ weights["card.weight"].T + shift, 0) * readout).sum(axis=2)


def assert_plain_logits(file, options):
    observations, masks = positions(3, **options)
    found = glt_env.make_agent(file, glt_env.env(**options)).logits(observations, masks)
    np.testing.assert_allclose(found[masks == 1], plain_logits(file, observations)[masks == 1], rtol=1e-4, atol=1e-4)


@shipped_tables
def test_the_compiled_network_is_the_plain_one(options):
    assert_plain_logits(glt_env.PolicyFile.shipped(**options), options)


@pytest.mark.parametrize(("width", "depth", "suit", "card"), [(1, 1, 1, 1), (63, 2, 65, 64), (100, 3, 14, 129)])
def test_it_takes_sizes_that_fill_no_whole_vector(width, depth, suit, card):
    shipped, random = glt_env.PolicyFile.shipped(), np.random.default_rng(0)
    weights = {name: array for name, array in shipped.weights.items() if array.dtype.kind == "i"}
    sizes = {"suit": (suit, 78), "trunk.0": (width, suit + 34), "context": (2 * card, width), "card": (card, suit + 10)}
    for name, shape in (sizes | {f"trunk.{layer}": (width, width) for layer in range(1, depth)}).items():
        weights[f"{name}.weight"] = random.normal(0, shape[1] ** -0.5, shape)
        weights[f"{name}.bias"] = random.normal(0.5, 0.5, shape[0])
    sized = shipped.architecture | {"width": width, "depth": depth, "suit_width": suit, "card_width": card}
    assert_plain_logits(glt_env.PolicyFile(weights, shipped.game_options, sized), {})


def test_a_rows_logits_do_not_depend_on_the_rows_beside_it():
    (observations, masks), agent = positions(200), glt_env.make_agent("ppo", glt_env.env())
    logits = agent.logits(observations, masks)
    for size in (1, 7, 300):
        rows = np.random.default_rng(size).permutation(len(masks))[:size]
        assert (agent.logits(observations[rows], masks[rows]) == logits[rows]).all()
    assert one_by_one(agent, observations, masks) == agent.act_batch(observations, masks).tolist()


def own_network(env):
    import torch

    class WithExtras(torch.nn.Linear):
        def forward(self, observations):
            return super().forward(observations), observations

    return WithExtras(env.observation_space["observation"].shape[0], len(env.card_names))


@pytest.fixture
def own_policy(tmp_path):
    random, features = np.random.default_rng(0), positions(1)[0].shape[1]
    weights = {"module.weight": random.normal(size=(27, features)), "module.bias": random.normal(size=27)}
    file = glt_env.PolicyFile(weights, glt_env.game_options(), {"kind": "custom"}, labels={"network": "py:sys:exit"})
    file.save(tmp_path / "own.safetensors")
    return glt_env.PolicyFile.load(tmp_path / "own.safetensors")


def test_a_network_of_your_own_plays_when_the_spec_names_it(own_policy):
    (observations, masks), env = positions(3), glt_env.env()
    logits = observations @ own_policy.weights["module.weight"].T + own_policy.weights["module.bias"]
    for agent in (
        glt_env.make_agent(f"{own_policy.path}:network=py:{__name__}:own_network", env),
        glt_env.make_agent(own_policy, env, network=own_network),
    ):
        assert (agent.act_batch(observations, masks) == np.where(masks, logits, -np.inf).argmax(axis=1)).all()


def test_a_label_is_shown_and_never_imported(own_policy):
    with pytest.raises(ValueError, match=r"label says 'py:sys:exit'.*PATH:network=py:module:name"):
        glt_env.make_agent(own_policy.path, glt_env.env())


def test_the_wrong_network_is_refused(own_policy):
    renamed = dataclasses.replace(own_policy, weights={"module.other": np.zeros(1)})
    for file, network, words in [
        (renamed, own_network, "'bias' is missing in the file"),
        (own_policy, lambda env: 3, "must make a torch module"),
        (own_policy, "nets.Net", "py:module:name"),
        (glt_env.PolicyFile.shipped(), own_network, "leave out the option network"),
    ]:
        with pytest.raises(ValueError, match=words):
            glt_env.make_agent(file, glt_env.env(), network=network)


@pytest.mark.parametrize(
    "rules",
    [
        {"game": "greem", "reveal_trump": True},
        {"game": "greem", "num_players": 3, "reveal_trump": True, "tie_rule": "longest_suit"},
        {"game": "glt", "sweeps": False, "lead_trump": True},
    ],
)
def test_a_policy_transfers_to_other_rules_only_when_asked(rules):
    default = {name: rules[name] for name in ("game", "num_players") if name in rules}
    file, env, arrays = glt_env.PolicyFile.shipped(**default), glt_env.env(**rules), positions(1, **rules)
    at_home = glt_env.make_agent("ppo", glt_env.env(**default))
    for spec in (file, file.path, "ppo", at_home):
        with pytest.raises(ValueError, match=r"transfer=true|was made for"):
            glt_env.make_agent(spec, env)
        agent = glt_env.make_agent(spec, env, transfer=True)
        assert (agent.act_batch(*arrays) == at_home.act_batch(*arrays)).all()
    newest = glt_env.PolicyFile.shipped(glt_env.newest_policy(glt_env.env(**default)), **default)
    assert glt_env.make_agent("expert:transfer=true", env).sha256 == newest.sha256
    assert glt_env.evaluate("ppo:transfer=true", "random", games=300, num_hands=1, **rules).margin_ci[0] > 0


@pytest.mark.parametrize("other", [{"num_players": 4}, {"suits": (3, 4, 5)}, {"game": "greem", "num_players": 3}])
def test_no_policy_transfers_to_another_layout(other):
    with pytest.raises(ValueError, match="different observation layouts"):
        glt_env.make_agent(glt_env.PolicyFile.shipped(), glt_env.env(**other), transfer=True)
