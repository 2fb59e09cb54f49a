"""All that a program can rely on, as plain data: names, parameters, flags and JSON keys.

`python -m tests.surface > tests/data/surface-vN.json` records it for a release.
"""

import contextlib
import dataclasses
import inspect
import io
import json
import re
import sys
import tempfile
from importlib.metadata import entry_points
from unittest import mock

import glt_env
import training

COMMANDS = ("train", "evaluate", "tournament", "exploit", "play", "replay", "plot", "compare", "analyse")
COMMANDS += ("serve", "study")
TABLES = [{"game": "glt", "num_players": players} for players in (2, 3, 4, 5)]
TABLES += [{"game": "greem", "num_players": players} for players in (3, 4)]
TABLES += [{"game": "oh_hell", "num_players": players} for players in (3, 4, 5)]
TABLES += [{"game": game, "num_players": 4} for game in ("hearts", "spades")]


def current():
    return {"names": names(), "attributes": attributes(), "flags": flags(), "keys": keys(), "layouts": layouts()}


def names():
    """Each public name and member, with its parameters if it takes any."""
    found = {}
    for game in ("glt", "greem"):  # a game's options become attributes once it has an environment
        glt_env.env(game=game)
    for package in (glt_env, training):
        for name in package.__all__:
            value, path = getattr(package, name), f"{package.__name__}.{name}"
            found[path] = parameters(value)
            if inspect.isclass(value):
                found |= {f"{path}.{member}": parameters(getattr(value, member, None)) for member in members(value)}
    return found


def members(cls):
    ours = [base for base in cls.__mro__ if base.__module__.startswith(("glt_env", "training"))]
    declared = [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    return sorted({name for base in ours for name in [*vars(base), *declared] if not name.startswith("_")})


def parameters(value):
    """[name, kind, whether it is required] for each."""
    try:
        signature = inspect.signature(value)
    except (TypeError, ValueError):
        return []
    starred = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    return [
        [name, parameter.kind.name, parameter.default is parameter.empty and parameter.kind not in starred]
        for name, parameter in signature.parameters.items()
    ]


def examples():
    env = glt_env.env(game="greem")
    env.reset(seed=0)
    made = {"env": env, "batch_env": glt_env.batch_env(1, game="greem")}
    return made | {name: glt_env.make_agent(name, env) for name in ("random", "pimc", "ismcts", "ppo", "expert")}


def attributes():
    return {name: [entry for entry in dir(made) if not entry.startswith("_")] for name, made in examples().items()}


def glt(*words):
    (script,) = entry_points(group="console_scripts", name="glt")
    output = io.StringIO()
    with contextlib.redirect_stdout(output), mock.patch.object(sys, "argv", ["glt", *map(str, words)]):
        try:
            script.load()()
        except SystemExit as stop:
            if stop.code:
                raise
    return output.getvalue()


def flags():
    pattern = r"^[^\w-]{1,3}(--[a-z][a-z-]*)(?:, (--[a-z-]+))?"
    found = {command: re.findall(pattern, glt(command, "--help"), re.MULTILINE) for command in COMMANDS}
    return {command: sorted({flag for pair in pairs for flag in pair if flag}) for command, pairs in found.items()}


def keys():
    one_hand = ["--num-hands", 1, "--games", 2, "--json"]
    with tempfile.TemporaryDirectory() as folder:
        attack = ["--only", "best-response", "search", "--steps", 1, "--worlds", 1, "--out", f"{folder}/attack"]
        run = training.train(training.Config(steps=1, games=8, width=8, threads=1, out=f"{folder}/run"), progress=False)
        evaluation = glt("evaluate", "ppo", *one_hand, "--record", f"{folder}/games.jsonl")
        endgame = ["--only", "endgame", "--tricks", 2, "--samples", 2, "--out", f"{folder}/endgame"]
        small = ["--suits", 2, 3, 4]
        with open(f"{folder}/games.jsonl") as records, open(run / "metrics.jsonl") as metrics:
            reports = {
                "evaluate": evaluation,
                "tournament": glt("tournament", "random", "ppo", *one_hand),
                "exploit": glt("exploit", "heuristic", *one_hand, *attack),
                "exact": glt("exploit", "random", *small, "--json", "--only", "nash-conv", "--out", f"{folder}/exact"),
                "endgame": glt("exploit", "heuristic", "--json", *endgame),
                "compare": glt("compare", "--group", "a", "random", "--group", "b", "heuristic", *small, *one_hand),
                "analyse": glt("analyse", f"{folder}/games.jsonl", "--games", 1, "--agent", "pimc:worlds=2", "--json"),
                "record": records.readline(),
                "metrics": metrics.readline(),
            }
    return {name: sorted(set(paths(json.loads(text)))) for name, text in reports.items()}


def paths(value, prefix=""):
    if isinstance(value, dict):
        for key, entry in value.items():
            yield f"{prefix}{key}"
            yield from paths(entry, f"{prefix}{key}.")
    elif isinstance(value, list):
        for entry in value:
            yield from paths(entry, prefix)


def layouts():
    """Where each field of the state starts and stops. The observation is the state's first part."""
    fields = {"{game}-{num_players}p".format(**table): glt_env.batch_env(1, **table).state_fields for table in TABLES}
    return {
        table: [f"{name}[{field.slice.start}:{field.slice.stop}]" for name, field in own.items()]
        for table, own in fields.items()
    }


if __name__ == "__main__":
    print(json.dumps(current(), sort_keys=True))
