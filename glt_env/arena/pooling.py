"""Whether the runs that a comparison pools are really seeds of one method, each counted once."""

import json
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from ..agents.base import Agent
from ..agents.factory import AgentLike
from ..agents.policies.stored import StoredPolicy
from ..agents.spec import spec_of
from ..engine.arrays import Floats

# The settings that change nothing about what a run learns.
_MAY_DIFFER = ("out", "save_every", "tensorboard", "rank_timeout", "eval_against")


class MeasuredRun(NamedTuple):
    name: str
    recipe: Mapping[str, object]
    """What is known of how it was made: the names of its code, and its run's settings."""
    folder: Path | None
    """The run folder that it comes from."""
    identity: object
    """Equal for two runs that play the same weights, or that had the same result in every game."""

    @classmethod
    def of(cls, given: AgentLike, agent: Agent, margins: Floats) -> "MeasuredRun":
        spec = spec_of(given)
        folder = _run_folder(Path(spec.target).expanduser().resolve()) if spec and spec.kind == "path" else None
        recipe: dict[str, object] = _settings(folder) if folder else {}
        if isinstance(agent, StoredPolicy):
            recipe |= agent.labels
        else:
            recipe["agent"] = str(spec) if spec else agent.name
        weights = agent.sha256 if isinstance(agent, StoredPolicy) else None
        return cls(agent.name, recipe, folder, weights or margins.tobytes())


def doubts(groups: Mapping[str, Sequence[MeasuredRun]]) -> Iterator[str]:
    """A sentence for each reason why the groups' intervals may not mean what they seem to."""
    for name, runs in groups.items():
        if len(runs) > 1:
            yield from (f"{name} {doubt}" for doubt in _doubts_within(runs))
    for (first, ones), (second, others) in combinations(groups.items(), 2):
        if _origins(ones) & _origins(others):
            yield f"{first} and {second} share a run or play alike, but their difference counts them as independent."


def _doubts_within(runs: Sequence[MeasuredRun]) -> Iterator[str]:
    folders = [run.folder for run in runs if run.folder]
    seeds = [repr(run.recipe["seed"]) for run in runs if "seed" in run.recipe]
    if differing := _differences(runs):
        yield f"pools runs that differ in {', '.join(differing)}, so they are not seeds of one method. Split the group."
    elif any(map(_code_is_unknown, runs)):
        yield "has runs whose code is not recorded, so we cannot tell whether they are seeds of one method."
    if len({run.identity for run in runs}) < len(runs):
        yield "has runs with identical policies or results, so its interval is too narrow. Check their seeds."
    elif len(set(folders)) < len(folders):
        yield "has several policies from one run, and counts each as a seed, so its interval is too narrow."
    elif len(set(seeds)) < len(seeds) and not differing:
        yield "has runs with the same seed, so its interval may be too narrow."


def _differences(runs: Sequence[MeasuredRun]) -> list[str]:
    """A policy away from its folder has no settings, which is no sign that they differ."""
    in_folders = [run for run in runs if run.folder]
    differing = []
    for key in dict.fromkeys(key for run in runs for key in run.recipe if key != "seed"):
        only_in_folders = all(run.folder for run in runs if key in run.recipe)
        if len({repr(run.recipe.get(key)) for run in (in_folders if only_in_folders else runs)}) > 1:
            differing.append(key)
    return differing


def _code_is_unknown(run: MeasuredRun) -> bool:
    """A user's code is labelled `module:name`, and the oldest runs have no labels at all."""
    labels = [str(run.recipe.get(part, "")) for part in ("network", "algorithm", "loss")]
    if "unknown" in (run.recipe.get("code"), run.recipe.get("agents")):
        return True
    if "code" in run.recipe or "agent" in run.recipe:
        return False
    return not any(labels) or any(":" in label for label in labels)


def _origins(runs: Sequence[MeasuredRun]) -> set[object]:
    return {origin for run in runs for origin in (run.identity, run.folder) if origin and "agent" not in run.recipe}


def _run_folder(path: Path) -> Path | None:
    """The folder itself, or that of a run's newest policy or checkpoint."""
    folder = path if path.is_dir() else path.parent
    folder = folder.parent if folder.name == "checkpoints" else folder
    is_its_own = path.is_dir() or path.match("policy.safetensors") or path.match("step-*.safetensors")
    return folder if is_its_own and (folder / "config.toml").is_file() else None


def _settings(folder: Path) -> dict[str, object]:
    """Nothing for a config that cannot be read, since the policy beside it can still be compared."""
    try:
        data = (folder / "config.toml").read_bytes()
        config = tomllib.loads(data.decode(json.detect_encoding(data)))
    except (OSError, ValueError):
        return {"code": "unknown"}
    labels = config.pop("labels") if isinstance(config.get("labels"), dict) else {}
    return {name: value for name, value in (config | labels).items() if name not in _MAY_DIFFER}
