"""Making a run's network and its opponents."""

import torch

import glt_env

from ..config.agents import agent_source, opponent_agents
from ..config.games import rollout_options
from ..config.resolving import initial_policy
from ..config.settings import Config
from ..hooks import label_of, naming_errors, short_name
from ..networks.model import Model
from ..networks.own import OwnModel
from ..networks.standard import STANDARD_MODELS, standard_model_of
from ..networks.weights import load_weights
from ..parallel.hardware import own_device
from .method import Method


def make_model(config: Config, method: Method, from_init: bool) -> Model:
    env = glt_env.batch_env(1, **rollout_options(config))
    torch.default_generator.manual_seed(glt_env.derive_seed(config.seed, "weights"))
    if method.network is not None:
        name = short_name(label_of(method.network))
        with naming_errors(f"the network {name}"):
            module = method.network(env)
        model = standard_model_of(module) or OwnModel(env, module, name)
    elif method.kind in STANDARD_MODELS:
        model = STANDARD_MODELS[method.kind](env, config.width or 0, config.depth or 0)
    else:
        raise ValueError(f"this release has no standard network {method.kind!r}; it may need a newer glt-env")
    if from_init and config.init is not None:
        load_weights(model, initial_policy(config))
    return model.to(own_device(config.device))


def make_opponents(config: Config, method: Method, rank: int) -> dict[str, glt_env.Agent]:
    """Each is made once, so that every worker meets the same opponent even if its file is changing."""
    env = glt_env.batch_env(1, **rollout_options(config))
    seed = glt_env.derive_seed(config.seed, "opponent", rank)
    return {name: glt_env.make_agent(agent_source(name, method.agents), env, seed) for name in opponent_agents(config)}
