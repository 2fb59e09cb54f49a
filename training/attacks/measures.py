"""Taking the measures, one after another."""

import copy
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import glt_env

from ..config.settings import Config
from ..terminal import printable
from .journal import Journal
from .plan import Budget, Measure, chosen_measures, filled_in
from .report import AS_IT_PLAYS, BEST_RESPONSE, LIKELIEST, SAMPLED, SEARCH, Exploitability
from .trained import new_folder, train_best_response

DEFAULT_GAMES = 1000
DEFAULT_SEARCH_MOVES = 3000
"""Search is slow, so by default it plays only enough games for about this many moves."""
NO_ENDGAME = "There is no endgame gain, because the agent chooses at random without giving its probabilities."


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
    best response, and search that knows how the agent plays. The exact measures cover both forms of a policy.

    Args:
        agent: anything that `make_agent` takes.
        only: the measures to take, from "nash-conv", "endgame", "best-response" and "search".
        tricks: the length of the endgame; by default, as for `endgame_gain`.
        samples: the hands for the endgame gain; 1,000 by default.
        steps: the budget for training the best response; 3 million by default.
        init: the policy that the attacks start from. By default it is the agent, if that is a standard network which
            ignores the totals, and otherwise ppo.
        worlds: the search's worlds for each move; 64 by default.
        games: the games for measuring each attack, on deals that training never saw. By default the best response
            plays 1,000, and search plays about 3,000 moves.
        seed: fixes the training, the deals and the agents' random choices.
        threads: all the cores by default.
        out: a folder for the best response's run and for each finished measure. The same call with the same folder
            continues after an interruption. If there is training, it defaults to a new folder under runs/.
        progress: report progress.
        **game_options: as for `env`. They default to a stored policy's own.
    """
    game = glt_env.game_options(agent, **game_options)
    env = glt_env.batch_env(1, **game)
    target = glt_env.make_agent(agent, env, seed)
    budget = Budget(tricks=tricks, samples=samples, steps=steps, init=init, worlds=worlds, games=games)
    measures = chosen_measures(only, budget, game)
    budget = filled_in(budget, measures, agent, game)
    folder = None if out is None else Path(out).expanduser()
    if folder is None and "best-response" in measures:
        folder = new_folder()
    settings = {"agent": target.name, "agent_sha256": target.sha256, "measures": measures, "seed": seed}
    journal = Journal(folder, settings | game | asdict(budget))
    bench = _Bench(target, env, budget, seed, threads, progress, journal)
    bench.check(measures)
    if out is not None:
        Path(out).expanduser().mkdir(parents=True, exist_ok=True)  # a bad path fails now, not after a measure
    if journal and progress:
        print(f"Continuing with the results in {printable(str(folder))}.", file=sys.stderr)

    with _saying_how_to_continue(folder):
        # Training comes first, because a run must start in an empty folder.
        run, attackers = None, {}
        if folder is not None and "best-response" in measures:
            rules = {name: value for name, value in game.items() if name != "on_illegal"}
            config = Config(against=agent, steps=budget.steps, seed=seed, init=budget.init, threads=threads, **rules)
            run = train_best_response(config, folder, progress)
            attackers[BEST_RESPONSE] = glt_env.make_agent(run.path, env)
        if "search" in measures:
            policy = budget.init if run is None else run.path
            attackers[SEARCH] = glt_env.make_agent("expert", env, policy=policy, opponents=target, worlds=budget.worlds)
        nash_conv = bench.nash_conv() if "nash-conv" in measures else {}
        try:
            endgame, notes = bench.endgame() if "endgame" in measures else {}, []
        except glt_env.RandomisedAgentError:
            if measures == ("endgame",):
                raise
            endgame, notes = {}, [NO_ENDGAME]
        attacks = {name: bench.attack(name, attacker) for name, attacker in attackers.items()}

    return Exploitability(
        agent=target.name,
        sha256=target.sha256,
        form=_form_of(target),
        options=game,
        nash_conv=nash_conv,
        endgame=endgame,
        attacks=attacks,
        steps=None if run is None else run.steps,
        init=budget.init,
        worlds=budget.worlds,
        run=None if run is None else run.path,
        notes=tuple(notes),
    )


@dataclass(frozen=True)
class _Bench:
    """Takes each measure of the target, unless the journal has it already."""

    target: "glt_env.Agent"
    env: "glt_env.BatchEnv"
    budget: Budget
    seed: int
    threads: int | None
    progress: bool
    journal: Journal

    def check(self, measures: Sequence[Measure]) -> None:
        """Raise now what the exact measures would raise only after the training."""
        if "nash-conv" in measures and not glt_env.game_size(**self._one_hand).solvable:
            glt_env.nash_conv(self.target, **self._one_hand)  # which refuses at once, and says why
        if "endgame" in measures:
            glt_env.endgame_gain(
                "heuristic", self.budget.tricks, 1, threads=self.threads, progress=False, **self._one_hand
            )

    def nash_conv(self) -> "dict[str, glt_env.NashConv]":
        results = {}
        for form, player in _both_forms(self.target).items():
            take = partial(glt_env.nash_conv, player, progress=self.progress, **self._one_hand)
            results[form] = self.journal.measure(f"nash-conv {form}".strip(), glt_env.NashConv, take)
        return results

    def endgame(self) -> "dict[str, glt_env.EndgameGain]":
        results = {}
        options = {"tricks": self.budget.tricks, "samples": self.budget.samples, "seed": self.seed, **self._one_hand}
        for form, player in _both_forms(self.target).items():
            take = partial(glt_env.endgame_gain, player, threads=self.threads, progress=self.progress, **options)
            results[form] = self.journal.measure(f"endgame {form}".strip(), glt_env.EndgameGain, take)
        return results

    def attack(self, name: str, attacker: "glt_env.Agent") -> "glt_env.Summary":
        moves_a_game = self.env.num_hands * self.env.steps_per_hand  # the attacker's, over all the seats
        games = self.budget.games or (max(DEFAULT_SEARCH_MOVES // moves_a_game, 2) if name == SEARCH else DEFAULT_GAMES)

        def play() -> glt_env.Summary:
            if self.progress:
                print(f"Playing {games:,} games with the {name}.", file=sys.stderr)
            deals = glt_env.derive_seed(self.seed, "exploit")
            return glt_env.evaluate(attacker, self.target, games, deals, threads=self.threads, **self.env.options)

        return self.journal.measure(name, glt_env.Summary, play)

    @property
    def _one_hand(self) -> dict[str, Any]:
        """The exact measures are margins in one hand, whatever the game pays and however long it is."""
        return self.env.options | {"num_hands": 1, "reward": "margin", "on_illegal": "raise"}


def _form_of(agent: "glt_env.Agent") -> str:
    if not isinstance(agent, glt_env.Policy):
        return AS_IT_PLAYS
    return SAMPLED if agent.sample else LIKELIEST


def _both_forms(agent: "glt_env.Agent") -> "dict[str, glt_env.Agent]":
    """The agent as it was given, and then a policy's other form."""
    forms = {_form_of(agent): agent}
    if isinstance(agent, glt_env.Policy):
        other = copy.copy(agent)
        other.sample = not agent.sample
        other.name = f"{agent.name} ({_form_of(other)})"
        forms[_form_of(other)] = other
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
