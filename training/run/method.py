"""The code that a run trains with, as opposed to its settings."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self, cast

import glt_env
from glt_env.engine.digest import contents

from ..config.agents import AgentObjects, agent_source, object_names, opponent_agents, own_opponents
from ..config.files import Labels
from ..config.games import rollout_env
from ..config.resolving import initial_policy
from ..config.settings import OWN_NETWORK, Config
from ..hooks import label_of, naming_errors, short_name, without_module
from ..networks.files import NetworkFactory

if TYPE_CHECKING:
    from ..algorithms.algorithm import Algorithm
    from ..algorithms.objective import Loss

Row = Mapping[str, Any]
"""One row of metrics.jsonl. Its values are numbers, or None for a measure that was not due."""
Callback = Callable[[Row], bool | None]

BRANCH_OFF = "To go on all the same, in a copy of the run, give --branch FOLDER, or branch=FOLDER in Python."


@dataclass(frozen=True)
class Method:
    """A run's folder cannot hold these, so it records their names, and a resume must be given them again."""

    network: NetworkFactory | None = None
    """A user's own network."""
    loss: "Loss | None" = None
    algorithm: "Algorithm | type[Algorithm] | None" = None
    callback: Callback | None = None
    agents: AgentObjects = field(default_factory=dict)
    network_spec: str | None = None
    """The "py:module:name" that `network` was imported from, if it was."""
    parameters: int | None = None
    """The size of a user's network. It is known once the code has been tried out, and so is `thread_safe`."""
    thread_safe: bool = True
    digests: Mapping[str, str] = field(default_factory=dict)
    """Of the "code" and of the "agents", so that runs whose code has one name can still be told apart."""
    code: Mapping[str, str] = field(default_factory=dict)
    """The part of `contents` that a resume must find unchanged. It leaves out what training changes, such as a log."""

    @classmethod
    def of(
        cls,
        network: NetworkFactory | str | None,
        loss: "Loss | None",
        algorithm: "Algorithm | type[Algorithm] | None",
        callback: Callback | None,
        agents: AgentObjects,
    ) -> Self:
        """From the arguments of `train`, where the network may be "py:module:name" or a standard network's kind."""
        method = cls(None, loss, algorithm, callback, agents)
        if not isinstance(network, str):
            return replace(method, network=network)
        spec = glt_env.AgentSpec.parse(network)
        if spec.kind != "python" or spec.options:
            return method  # a standard network is a setting
        return replace(method, network=cast(NetworkFactory, spec.load()), network_spec=network)

    def __post_init__(self) -> None:
        for name, hook in (("network", self.network), ("loss", self.loss), ("callback", self.callback)):
            if hook is not None and not callable(hook):
                raise ValueError(f"{name} must be a function or a class, not {hook!r}")
        if hasattr(self.network, "parameters") and not inspect.isclass(self.network):
            raise ValueError("network must make a module from an environment; pass its class, or `lambda env: module`")
        if self.algorithm is not None:
            from ..algorithms.algorithm import Algorithm

            if not issubclass(self.algorithm if inspect.isclass(self.algorithm) else type(self.algorithm), Algorithm):
                raise ValueError(
                    f"algorithm must be a training.Algorithm, not {self.algorithm!r}. "
                    "To choose ppo, mmd or dmc by name, set algorithm in the Config."
                )

    @property
    def has_own_code(self) -> bool:
        """Whether any of a user's code takes part in learning."""
        return any(part is not None for part in (self.network, self.loss, self.algorithm))

    @property
    def algorithm_as_given(self) -> "Algorithm | type[Algorithm] | None":
        if self.algorithm is None or isinstance(self.algorithm, type):
            return self.algorithm
        from ..algorithms.lifetime import as_given

        return as_given(self.algorithm)

    @property
    def algorithm_object(self) -> "Algorithm | None":
        if not isinstance(given := self.algorithm_as_given, type):
            return given
        with naming_errors(f"the algorithm {given.__name__}"):
            return given()

    def opponents(self, config: Config, rank: int = 0) -> "dict[str, glt_env.Agent]":
        """Each is made once, so that every worker meets the same one even if its file is changing."""
        env, seed = rollout_env(config), glt_env.derive_seed(config.seed, "opponent", rank)
        return {
            name: glt_env.make_agent(agent_source(name, self.agents), env, seed) for name in opponent_agents(config)
        }

    def anchor(self, config: Config) -> "glt_env.Policy | None":
        if not config.anchor:
            return None
        return cast(glt_env.Policy, glt_env.make_agent(initial_policy(config), rollout_env(config), transfer=True))

    def contents(self, config: Config) -> dict[str, str]:
        """A digest for each piece of the users' code that the weights depend on, under a path such as "loss.WEIGHT"."""
        own: dict[str, object] = {"network": self.network, "loss": self.loss, "algorithm": self.algorithm}
        own |= {f"opponent {name}": agent for name, agent in own_opponents(config, self.agents).items()}
        found = [contents(code, name) for name, code in own.items() if code is not None]
        # A module's mode is wherever its last use left it.
        return {path: piece for pieces in found for path, piece in pieces.items() if not path.endswith(".training")}

    def labels(self, config: Config) -> dict[str, str]:
        labels = {"network": str(config.network), "algorithm": config.algorithm}
        own = {"network": self.network, "algorithm": self.algorithm_as_given, "loss": self.loss}
        labels |= {part: label_of(code) for part, code in own.items() if code is not None}
        derived = {"parameters": self.parameters, "rules": rollout_env(config).rules_digest, **self.digests}
        return labels | {name: str(value) for name, value in derived.items() if value}

    def for_run(self, config: Config, labels: Labels, subject: str) -> Self:
        """This method for going on with a run, or a ValueError if it lacks something that the run began with."""
        if config.network == OWN_NETWORK and self.network is None:
            name = labels.get("network", "the one that it was trained with")
            raise ValueError(
                f"{subject} needs its network, {name}. Pass it as network=, or as --network py:module:name."
            )
        if config.network != OWN_NETWORK and self.network is not None:
            raise ValueError(f"{subject} has the standard network, so leave the network out, or start a new run")
        names = object_names(config)
        if len(names) != len(self.agents):
            raise ValueError(
                f"{subject} needs {len(names)} agents as Python objects ({', '.join(names) or 'none'}), and was given "
                f"{len(self.agents)}. From Python, pass them to resume as agents=[...]."
            )
        _require_same_names(config, labels, self.labels(config), subject)
        return replace(self, agents=dict(zip(names, self.agents.values(), strict=True)))

    def require_unchanged(self, config: Config, labels: Labels, code: Mapping[str, str] | None, subject: str) -> None:
        """Refuse other rules or other code. A save from before version 4 has no `code`, so only labels can tell."""
        now = self.labels(config)
        compared = labels.keys() & now.keys() & ({"rules"} if code else {"rules", "network", "algorithm", "loss"})
        edits = [part for part in sorted(compared) if without_module(labels[part]) != without_module(now[part])]
        pieces = replace(self, algorithm=self.algorithm_object).contents(config)
        edits += [path for path, piece in (code or {}).items() if pieces.get(path) != piece]
        if edits:
            raise ValueError(
                f"{subject} began with other code, and this has changed: {edits[0]}. Restore it. {BRANCH_OFF}"
            )

    def wants_to_stop(self, row: Row) -> bool:
        """Show the callback a row."""
        if self.callback is None:
            return False
        name = f"the callback {short_name(label_of(self.callback))}"
        with naming_errors(name):
            answer: Any = self.callback(dict(row))
        answer = answer.tolist() if hasattr(answer, "tolist") else answer  # NumPy's and torch's
        if answer is not None and not isinstance(answer, bool):
            raise ValueError(f"{name} must return True to stop the run, or else False or None, not {answer!r}")
        return bool(answer)


def _require_same_names(config: Config, before: Labels, now: Labels, subject: str) -> None:
    for part, built_in in (("algorithm", config.algorithm), ("loss", "")):
        needed, given = before.get(part, built_in), now.get(part, built_in)
        if short_name(needed) == short_name(given):
            continue
        if needed == built_in:
            raise ValueError(f"{subject} has no {part} of your own, so leave {part}= out, or start a new run")
        raise ValueError(f"{subject} needs its {part}, {needed}. From Python, pass it as {part}=...")
