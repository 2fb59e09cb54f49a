"""The standard networks by their kind, and the default one as a module for users' own code."""

import os
from collections.abc import Callable
from functools import partial
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

import glt_env

from ..chance import drawing_from
from ..config.checks import checked_setting
from ..config.defaults import DEFAULT_DEPTH, DEFAULT_WIDTH, HISTORY_NETWORK, STANDARD_NETWORKS, SUIT_NETWORK
from ..config.games import FIRST_GAMES, reads_totals
from .model import Model
from .suit_network import Features, SuitModel
from .weights import load_weights
from .widening import copy_into_wider

STANDARD_MODELS: dict[str, Callable[[glt_env.BatchEnv, int, int], Model]] = {
    kind: partial(SuitModel, kind=kind) for kind in STANDARD_NETWORKS
}
"""Each is made from an environment, a width and a depth. `glt_env` must play the same kind."""


class SuitNetwork(nn.Module):
    """The standard network, with the same two methods as a network of your own.

    Train it in a loop of your own and store it with `save_policy`, or make it a part of a larger network.

    Args:
        env: an environment of the table that it is for. It reads the totals only if that environment's hands are
            tied, as by `play_to` or the reward "win".
        width: the units in a layer of the trunk, which sizes the other layers too.
        depth: the layers in the trunk.
        kind: "suit-network" reads the position as it stands, and is the default in Good Little Tricks and GREEM.
            "history-network" reads the hand's whole history, and is the default in any other game.
    """

    def __init__(
        self, env: glt_env.BatchEnv, width: int = DEFAULT_WIDTH, depth: int = DEFAULT_DEPTH, *, kind: str | None = None
    ) -> None:
        super().__init__()
        kind = _default_kind(env) if kind is None else kind
        self._model = SuitModel(env, checked_setting("width", width), checked_setting("depth", depth), kind)
        self._hands = [field.slice for name, field in env.observation_fields.items() if name in ("hand", "open_hand")]
        self._sizes = {
            "observations": max(field.slice.stop for field in env.observation_fields.values()),
            "states": env.state_space.shape[0],
        }

    @classmethod
    def from_policy(cls, policy: str | os.PathLike[str] | glt_env.PolicyFile, *, width: int | None = None) -> Self:
        """The network of a policy file, of a run folder, or of `glt_env.PolicyFile.shipped()`.

        Args:
            policy: it must hold the standard network.
            width: grow the network to this width. It plays as before, and its new units come from torch's generator.
        """
        file = policy if isinstance(policy, glt_env.PolicyFile) else glt_env.PolicyFile.load(policy)
        if file.architecture.get("kind") not in STANDARD_NETWORKS:
            raise ValueError(f"{file.path} does not hold the standard network")
        options = file.game_options if reads_totals(file.game_options) else file.game_options | {"reward": "margin"}
        env = glt_env.batch_env(1, **options)
        glt_env.make_agent(file, env)  # checks the sizes before anything is allocated
        make = partial(cls, env, kind=file.architecture["kind"])
        with drawing_from(torch.Generator()):
            network = make(file.architecture["width"], file.architecture["depth"])
        load_weights(network._model, file)
        if width is None:
            return network
        if checked_setting("width", width) < file.architecture["width"]:
            raise ValueError(
                f"width is {width}, but {file.path} has width {file.architecture['width']} and cannot shrink"
            )
        wider = make(width, file.architecture["depth"])
        copy_into_wider(network._model, wider._model)
        return wider

    def forward(self, observations: Tensor) -> Tensor:
        """[n, actions]: a logit for each call, and each card in the observer's hand or the dummy; otherwise zero."""
        return self._model.logits(self._features("observations", observations))

    def value(self, states: Tensor) -> Tensor:
        """[n, players]: the critic's estimates, from the player on turn, clockwise."""
        return self._model.values(self._features("states", states))

    def embed(self, observations: Tensor) -> Tensor:
        """[n, width]: the trunk's output, for a head of your own."""
        return self._features("observations", observations).trunk

    def _features(self, kind: str, rows: Tensor) -> Features:
        if not isinstance(rows, Tensor) or rows.ndim != 2 or rows.shape[1] != self._sizes[kind]:
            found = f"shape {tuple(rows.shape)}" if isinstance(rows, Tensor) else type(rows).__name__
            raise ValueError(f"{kind} must be a tensor of shape (n, {self._sizes[kind]}), not {found}")
        states = functional.pad(rows, (0, self._sizes["states"] - rows.shape[1]))
        bids = len(self._model.card_inputs) - len(self._model.suit_of)
        cards = torch.stack([rows[:, hand] for hand in self._hands]).sum(dim=0)
        return self._model.features(states, functional.pad(cards, (0, bids), value=1))


def _default_kind(env: glt_env.BatchEnv) -> str:
    return SUIT_NETWORK if env.options["game"] in FIRST_GAMES else HISTORY_NETWORK


def standard_model_of(module: nn.Module) -> Model | None:
    """The model inside a `SuitNetwork`. A subclass may play differently, so it counts as a user's own network."""
    return module._model if type(module) is SuitNetwork else None


def require_made_for(model: Model, env: glt_env.BatchEnv) -> None:
    """Refuse an environment whose observations the model would misread."""
    kind, width, depth = (model.architecture[name] for name in ("kind", "width", "depth"))
    with drawing_from(torch.Generator()):
        fresh = STANDARD_MODELS[str(kind)](env, int(width), int(depth))
    pairs = zip(model.buffers(), fresh.buffers(), strict=True)
    if not all(torch.equal(own.cpu(), wanted) for own, wanted in pairs):
        raise ValueError("the network was made for another table or reward; pass the environment that it was made from")
