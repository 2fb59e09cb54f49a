"""Taking the measures, one after another."""

import copy
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import glt_env

from ..config.agents import with_absolute_paths, with_named_objects
from ..config.games import with_game
from ..config.settings import Config
from ..outputs import new_folders
from ..run.folder import RunFolder
from ..run.launch import continue_run, train
from ..run.method import Method
from ..run.reading import Run
from ..terminal import printable
from .journal import Journal, identity_of, require_same
from .plan import Measure, chosen_measures, filled_in, those_that_fit
from .report import AS_IT_PLAYS, BEST_RESPONSE, LIKELIEST, SAMPLED, SEARCH, Exploitability

FINE_TUNING: dict[str, Any] = {"learning_rate": 0.004, "adam_rate": 0.0003, "entropy": 0.03, "final_entropy": 0.01}
"""Gentler than from scratch, so that the attacker keeps what its starting policy knows."""
DEFAULT_GAMES = 1000
DEFAULT_SEARCH_MOVES = 3000
"""Search is slow, so by default it plays only enough games for about this many moves."""
NO_ENDGAME = "There is no endgame gain, because the agent chooses at random without giving its probabilities."
TEAMS = "The attacks seat a whole team. The exact measures are of one player, whose partner plays as the agent does."
IN_DOUBT = (
    "It cannot be told whether the folder is of this very agent and these rules, so every measure was taken again. A "
    "best response that was already there was kept, and is weaker if it was trained for others."
)


def exploit(
    agent: "glt_env.AgentLike",
    only: Sequence[Measure] | Measure | None = None,
    *,
    tricks: int | None = None,
    samples: int | None = None,
    steps: int | None = None,
    init: str | None = None,
    worlds: int | None = None,
    games: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: bool = True,
    **game_options: Any,
) -> Exploitability:
    """Measure what one player gains by deviating at a table of `agent`. This is `glt exploit`.

    On a small deck it gives NashConv. Otherwise it gives the endgame gain, and two attacks on the whole hand: a trained
    best response, and search that knows how the agent plays. The exact measures cover both forms of a policy. In a
    team game the attacks seat a whole team. A default measure that the game does not allow is left out, with a note.

    Args:
        agent: anything that `make_agent` takes.
        only: the measures to take, from "nash-conv", "endgame", "best-response" and "search".
        tricks: the length of the endgame; by default, as for `endgame_gain`.
        samples: the hands for the endgame gain; 1,000 by default.
        steps: the budget for training the best response; 3 million by default.
        init: the policy that the attacks start from. By default it is the agent, if that is a standard network which
            ignores the totals, and otherwise ppo, or nothing if the game has none.
        worlds: the search's worlds for each move; 64 by default.
        games: the games for measuring each attack, on deals that training never saw. By default the best response
            plays 1,000, and search plays about 3,000 moves.
        seed: fixes the training, the deals and the agents' random choices.
        threads: all the cores by default.
        out: a folder for the best response's run and for each finished measure. The same call with the same folder
            continues after an interruption; another agent is refused. If there is training, it defaults to a new
            folder under runs/.
        progress: report progress.
        **game_options: as for `env`. They default to a stored policy's own.
    """
    game = glt_env.game_options(agent, **game_options)
    env = glt_env.batch_env(1, **game)
    target = glt_env.make_agent(agent, env, seed)
    solvable = glt_env.game_size(**game).solvable
    given = {"tricks": tricks, "samples": samples, "steps": steps, "init": init, "worlds": worlds, "games": games}
    measures = chosen_measures(only, given, solvable)

    # The exact measures are margins in one hand, whatever the game pays and however long it is.
    one_hand: dict[str, Any] = game | {"num_hands": 1, "reward": "margin", "on_illegal": "raise"}
    nash_conv: Callable[..., glt_env.NashConv] = partial(glt_env.nash_conv, progress=progress, **one_hand)
    endgame_gain: Callable[..., glt_env.EndgameGain] = partial(
        glt_env.endgame_gain, tricks=tricks, seed=seed, threads=threads, **one_hand
    )
    trials: dict[Measure, Callable[[], object]] = {
        "nash-conv": lambda: solvable or nash_conv(target),
        "endgame": lambda: endgame_gain("random", samples=1, progress=False),
        "search": lambda: glt_env.make_agent("pimc", env),
    }
    measures, notes = those_that_fit(measures, trials, given, by_default=only is None)
    budget = filled_in(given, measures, agent, game)

    folder = None if out is None else Path(out).expanduser()
    if folder is None and "best-response" in measures:
        folder = next(new_folders("exploit"))
    settings = {"agent": target.name, "agent_sha256": target.sha256, "measures": measures, "seed": seed}
    settings |= {**game, **budget, "game_version": env.game_version}
    rules = {"rules": env.rules_digest} if env.rules_digest else {}
    journal = Journal(folder, settings, identity_of(agent, target, game) | rules if folder else {})
    if out is not None:
        Path(out).expanduser().mkdir(parents=True, exist_ok=True)  # a bad path fails now, not after a measure
    if journal and progress:
        print(f"Continuing with the results in {printable(str(folder))}.", file=sys.stderr)

    def attack(name: str, attacker: glt_env.Agent) -> glt_env.Summary:
        moves_a_game = env.num_hands * env.steps_per_hand  # the attacker's, over all the seats
        number = games or (max(DEFAULT_SEARCH_MOVES // moves_a_game, 2) if name == SEARCH else DEFAULT_GAMES)
        if progress:
            print(f"Playing {number:,} games with the {name}.", file=sys.stderr)
        return glt_env.evaluate(attacker, target, number, glt_env.derive_seed(seed, "exploit"), threads=threads, **game)

    run, attackers, exact, late = None, {}, {}, {}
    with _saying_how_to_continue(folder):
        # Training comes first, because a run must start in an empty folder.
        if folder is not None and "best-response" in measures:
            config = Config(against=agent, steps=budget["steps"], seed=seed, init=budget["init"], threads=threads)
            run = _train_best_response(with_game(config, game), folder, journal, progress)
            attackers[BEST_RESPONSE] = glt_env.make_agent(run.path, env)
        if "search" in measures:
            search = {"policy": budget["init"] if run is None else run.path, "worlds": budget["worlds"]}
            attackers[SEARCH] = glt_env.make_agent("expert", env, opponents=target, **search)
        for form, player in _both_forms(target).items():
            if "nash-conv" in measures:
                exact[form] = journal.measure(f"nash-conv {form}", glt_env.NashConv, partial(nash_conv, player))
            if "endgame" in measures:
                take = partial(endgame_gain, player, samples=budget["samples"], progress=progress)
                try:
                    late[form] = journal.measure(f"endgame {form}", glt_env.EndgameGain, take)
                except glt_env.RandomisedAgentError:
                    if measures == ["endgame"]:
                        raise
                    notes.append(NO_ENDGAME)
        attacks = {
            name: journal.measure(name, glt_env.Summary, partial(attack, name, attacker))
            for name, attacker in attackers.items()
        }

    if attacks and len(env.teams) < env.num_players:
        notes.append(TEAMS)
    if journal.in_doubt:
        notes.append(IN_DOUBT)
    return Exploitability(
        agent=target.name,
        sha256=target.sha256,
        form=_form_of(target),
        options=game,
        nash_conv=exact,
        endgame=late,
        attacks=attacks,
        steps=None if run is None else run.steps,
        init=budget["init"],
        worlds=budget["worlds"],
        run=None if run is None else run.path,
        notes=tuple(dict.fromkeys(notes)),
    )


def _train_best_response(config: Config, folder: Path, journal: Journal, progress: bool) -> Run:
    """Train in a new folder, or finish the run that the same settings began there."""
    run = Run(folder)
    if not run.exists:
        # A run must start in an empty folder, so the journal says whose attack this is only after the first update.
        config = replace(config, out=folder, **(FINE_TUNING if config.init else {}))
        train(config, callback=lambda row: journal.save() if row["update"] == 1 else None, progress=progress)
        return run
    config, objects = with_named_objects(config)
    require_same(folder, _what_must_match(run.config), _what_must_match(with_absolute_paths(config)))
    if not run.finished:
        # The attack is measured afresh, so it is sound even if the agent's own random choices make the resume inexact.
        continue_run(RunFolder(folder), Method(agents=objects), None, progress, opponents_may_vary=True)
    return run


def _what_must_match(config: Config) -> dict[str, object]:
    attack = {"agent": config.against, "init": config.init, "steps": config.steps, "seed": config.seed}
    return attack | glt_env.game_options(**config.game_options())


def _form_of(agent: "glt_env.Agent") -> str:
    if not isinstance(agent, glt_env.Policy):
        return AS_IT_PLAYS
    return SAMPLED if agent.sample else LIKELIEST


def _both_forms(agent: "glt_env.Agent") -> "dict[str, glt_env.Agent]":
    """The agent as it was given, and then a policy's other form."""
    forms = {_form_of(agent): agent}
    if isinstance(agent, glt_env.Policy):
        other = copy.copy(agent)
        try:
            other.sample = not agent.sample
        except ValueError:  # a mixture has one form only
            return forms
        other.name = f"{agent.name} ({_form_of(other)})"
        forms.setdefault(_form_of(other), other)  # one that learnt values, as dmc does, has no other
    return forms


@contextmanager
def _saying_how_to_continue(folder: Path | None) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        if folder is not None and folder.exists():
            advice = f"To continue the whole attack, run the same command with --out {printable(str(folder))}"
            print(advice, file=sys.stderr, flush=True)
        raise
