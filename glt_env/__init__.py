"""Good Little Tricks and GREEM as reinforcement-learning environments.

The names in `__all__` are the public interface. The subpackages are internal, and may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .adapters.registration import register as _register

__version__ = "0.1.0"

__all__ = [
    "AGENT_NAMES",
    "Agent",
    "AgentLike",
    "AgentSpec",
    "Analysis",
    "BatchEnv",
    "Comparison",
    "CompiledNetwork",
    "Decision",
    "EndgameGain",
    "Env",
    "Evaluations",
    "Field",
    "GameOptions",
    "GameRecord",
    "GameSize",
    "GameTooLargeError",
    "GymEnv",
    "GymVectorEnv",
    "IllegalActionError",
    "Match",
    "NashConv",
    "NoPolicyError",
    "Policy",
    "PolicyFile",
    "RandomisedAgentError",
    "Result",
    "SearchAgent",
    "Step",
    "Summary",
    "TableEnv",
    "TabularPolicy",
    "TextAgent",
    "TextEnv",
    "TotalLoss",
    "Tournament",
    "__version__",
    "analyse",
    "append_records",
    "atomic_write",
    "batch_env",
    "beliefs",
    "compare",
    "derive_seed",
    "endgame_gain",
    "env",
    "evaluate",
    "evaluate_many",
    "game_options",
    "game_size",
    "load_record",
    "load_records",
    "make_agent",
    "match",
    "nash_conv",
    "newest_policy",
    "openspiel_game",
    "parallel_env",
    "parse_count",
    "raw_env",
    "records_to_arrays",
    "redeal",
    "replay_html",
    "save_records",
    "solve",
    "text_env",
    "tournament",
]

if TYPE_CHECKING:
    from ._counts import parse_count
    from ._files import atomic_write
    from ._results import Result
    from ._seeds import derive_seed
    from .adapters.gym_env import GymEnv
    from .adapters.gym_vector import GymVectorEnv
    from .adapters.openspiel import openspiel_game
    from .adapters.parallel import parallel_env
    from .adapters.text.agent import TextAgent
    from .adapters.text.env import TextEnv, text_env
    from .agents.base import Agent
    from .agents.factory import AgentLike, game_options, make_agent
    from .agents.policies.compiled_network import CompiledNetwork
    from .agents.policies.file import PolicyFile
    from .agents.policies.policy import Policy
    from .agents.policies.shipped import NoPolicyError, newest_policy
    from .agents.policies.tabular_cfr import TabularPolicy, solve
    from .agents.search.base import SearchAgent
    from .agents.spec import AGENT_NAMES, AgentSpec
    from .arena.comparing import compare
    from .arena.comparison import Comparison
    from .arena.evaluations import Evaluations, evaluate_many
    from .arena.exploitability.beliefs import beliefs
    from .arena.exploitability.endgame import EndgameGain, endgame_gain
    from .arena.exploitability.whole_hand import NashConv, game_size, nash_conv
    from .arena.matches import Match, evaluate, match
    from .arena.statistics import Summary
    from .arena.tournaments import Tournament, tournament
    from .envs.aec import Env
    from .envs.base import TableEnv
    from .envs.batch import BatchEnv
    from .envs.factories import batch_env, env, raw_env
    from .envs.illegal import IllegalActionError
    from .envs.step import Step
    from .envs.worlds import redeal
    from .games.layout import Field
    from .games.options import GameOptions
    from .records.analysis.games import analyse
    from .records.analysis.results import Analysis, Decision, TotalLoss
    from .records.arrays import records_to_arrays
    from .records.files import append_records, load_record, load_records, save_records
    from .records.record import GameRecord
    from .records.replay import replay_html
    from .solvers.endgame import RandomisedAgentError
    from .solvers.size import GameSize, GameTooLargeError

# Each name is imported at first use, so that `import glt_env` does not wait for Numba.
_HOMES = {
    "._counts": ("parse_count",),
    "._files": ("atomic_write",),
    "._results": ("Result",),
    "._seeds": ("derive_seed",),
    ".adapters.gym_env": ("GymEnv",),
    ".adapters.gym_vector": ("GymVectorEnv",),
    ".adapters.openspiel": ("openspiel_game",),
    ".adapters.parallel": ("parallel_env",),
    ".adapters.text.agent": ("TextAgent",),
    ".adapters.text.env": ("TextEnv", "text_env"),
    ".agents.base": ("Agent",),
    ".agents.factory": ("AgentLike", "game_options", "make_agent"),
    ".agents.policies.compiled_network": ("CompiledNetwork",),
    ".agents.policies.file": ("PolicyFile",),
    ".agents.policies.policy": ("Policy",),
    ".agents.policies.shipped": ("NoPolicyError", "newest_policy"),
    ".agents.policies.tabular_cfr": ("TabularPolicy", "solve"),
    ".agents.search.base": ("SearchAgent",),
    ".agents.spec": ("AGENT_NAMES", "AgentSpec"),
    ".arena.comparing": ("compare",),
    ".arena.comparison": ("Comparison",),
    ".arena.evaluations": ("Evaluations", "evaluate_many"),
    ".arena.exploitability.beliefs": ("beliefs",),
    ".arena.exploitability.endgame": ("EndgameGain", "endgame_gain"),
    ".arena.exploitability.whole_hand": ("NashConv", "game_size", "nash_conv"),
    ".arena.matches": ("Match", "evaluate", "match"),
    ".arena.statistics": ("Summary",),
    ".arena.tournaments": ("Tournament", "tournament"),
    ".envs.aec": ("Env",),
    ".envs.base": ("TableEnv",),
    ".envs.batch": ("BatchEnv",),
    ".envs.factories": ("batch_env", "env", "raw_env"),
    ".envs.illegal": ("IllegalActionError",),
    ".envs.step": ("Step",),
    ".envs.worlds": ("redeal",),
    ".games.layout": ("Field",),
    ".games.options": ("GameOptions",),
    ".records.analysis.games": ("analyse",),
    ".records.analysis.results": ("Analysis", "Decision", "TotalLoss"),
    ".records.arrays": ("records_to_arrays",),
    ".records.files": ("append_records", "load_record", "load_records", "save_records"),
    ".records.record": ("GameRecord",),
    ".records.replay": ("replay_html",),
    ".solvers.endgame": ("RandomisedAgentError",),
    ".solvers.size": ("GameSize", "GameTooLargeError"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = value = getattr(import_module(module, __name__), name)
            return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)


_register()
