"""Several agents, or all the checkpoints of several runs, against several opponents on the same deals."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from .._checks import checked_seed
from .._jobs import progress_bar
from ..agents.factory import AgentLike, table_of_agents
from ..agents.scripted import scripted_agents
from ..agents.spec import spec_of
from ..networks.file import NAME_IN_A_RUN, PolicyFile
from ..records.files import append_records
from ..results.base import Result
from ..results.tables import Row, TextTable, count_of
from .duplicate import make_agents
from .matches import Contest, check_opponent, kept, listed
from .reports import INTERVALS_NOTE, NOBODY, Player, caption, conditions_of
from .statistics import Summary, summary_columns


class Evaluation(NamedTuple):
    agent: Player
    opponent: Player
    summary: Summary


@dataclass(frozen=True, repr=False)
class Evaluations(Result):
    """What `evaluate_many` found. `print` shows it as a table."""

    results: tuple[Evaluation, ...]
    """For each agent or checkpoint, and for each opponent in turn: `.agent.name`, `.opponent.name` and `.summary`."""
    options: dict[str, Any]
    """The game options, as keyword arguments for `env`."""
    seed: int
    """The seed that repeats these games."""
    records_in_file: int | None = None
    """How many games the `record` file now holds, if there was one."""
    partner: Player | None = None
    """Who sat beside each agent in a team game, if not the agent itself."""
    seatings: str = "rotations"
    """As for `evaluate`."""
    records_added: int = 0
    """How many games were added to the `record` file."""

    conditions = property(conditions_of)
    __str__ = Result._to_text

    def to_rows(self) -> list[Row]:
        """A row for each agent, checkpoint and opponent, with its summary and what is needed to repeat it."""
        return [
            {
                "agent": agent.name,
                "checkpoint": agent.checkpoint,
                "steps": agent.steps,
                **({"partner": self.partner.name} if self.partner else {}),
                "opponent": opponent.name,
                **summary.to_rows()[0],
                "conditions": self.conditions,
                "seed": self.seed,
                "agent_sampled": agent.sampled,
                "agent_sha256": agent.sha256,
                "seatings": self.seatings,
            }
            for agent, opponent, summary in self.results
        ]

    def to_dict(self) -> dict[str, Any]:
        """What `glt evaluate --json` prints, apart from the version."""
        results = [
            {
                **agent.json_keys("agent"),
                "checkpoint": agent.checkpoint,
                "steps": agent.steps,
                **opponent.json_keys("opponent"),
                **asdict(summary),
            }
            for agent, opponent, summary in self.results
        ]
        heading = self._only_agent.json_keys("agent") if self._only_agent else {}
        heading |= self.partner.json_keys("partner") if self.partner else {}
        recorded = {} if self.records_in_file is None else {"records_in_file": self.records_in_file}
        return heading | {
            "options": self.options,
            "seed": self.seed,
            "seatings": self.seatings,
            **recorded,
            "results": results,
        }

    def __repr__(self) -> str:
        return f"<Evaluations: {count_of(len(self.results), 'result')} in {self.conditions}>"

    @property
    def _only_agent(self) -> Player | None:
        first = self.results[0].agent
        return first if all(result.agent == first for result in self.results) and not first.checkpoint else None

    def _text_tables(self) -> list[TextTable]:
        agents, opponents, summaries = zip(*self.results, strict=True)
        heading, notes = caption(self, summaries[0].games, self.seatings), [INTERVALS_NOTE]
        if self.partner:
            heading.insert(0, f"Partner: {self.partner.described()}.")
        if self._only_agent:
            heading.insert(0, f"Agent: {self._only_agent.described()}.")
            columns = {"Opponent": [opponent.described() for opponent in opponents]}
        else:
            columns = {
                "Agent": [agent.described(briefly=True) for agent in agents],
                "Opponent": [opponent.described(briefly=True) for opponent in opponents],
            }
            if any(player.sampled is False for player in (*agents, *opponents)):
                notes.append("A policy plays its likeliest card unless it is marked as sampled.")
        words = range(len(columns))
        if any(agent.checkpoint for agent in agents):
            columns["Steps"] = [f"{agent.steps:,}" if agent.checkpoint else "" for agent in agents]
        columns |= summary_columns(summaries)
        return [TextTable(columns, words=words, caption=heading, notes=notes)]


class _Entrant(NamedTuple):
    spec: AgentLike
    run: str | None = None
    checkpoint: str | None = None


def evaluate_many(
    agents: AgentLike | Sequence[AgentLike],
    against: AgentLike | Sequence[AgentLike] | None = None,
    games: int = 1000,
    seed: int | None = 0,
    *,
    partner: AgentLike | None = None,
    seatings: str = "rotations",
    checkpoints: bool = False,
    record: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    progress: bool = False,
    **game_options: Any,
) -> Evaluations:
    """Evaluate each agent against each opponent, all on the same deals. This is what `glt evaluate` does.

    Args:
        agents: one or more of anything that `make_agent` takes.
        against: one or more opponents. By default `random`, and then `heuristic` if the game has one.
        partner: in a team game, who sits beside each agent. By default, the agent itself.
        checkpoints: evaluate every policy that each run folder has kept, in order of training.
        record: a file of records to add every game to.
        progress: show a progress bar, if standard error is a terminal.

    The other arguments are those of `evaluate`.
    """
    agent_specs = listed(agents, "the list of agents")
    opponent_specs = [] if against is None else listed(against, "the list of opponents")
    table = table_of_agents([*agent_specs, partner, *opponent_specs], game_options)
    check_opponent(table, against)
    cooperative, seed = len(table.teams) == 1, checked_seed(seed)
    opponent_specs = ["random"] if cooperative else opponent_specs or [*scripted_agents(table)]
    entrants = _with_checkpoints(agent_specs) if checkpoints else [_Entrant(spec) for spec in agent_specs]
    # Every agent is made, and the file is checked, before the first game, so that a mistake costs no time.
    specs = [*(entrant.spec for entrant in entrants), *opponent_specs, *([] if partner is None else [partner])]
    made = make_agents(specs, table, seed)
    beside = None if partner is None else made.pop()
    made, opponents = made[: len(entrants)], made[len(entrants) :]
    if record is not None:
        append_records(record, [])

    results, matches = [], []
    with progress_bar("Playing", len(made) * len(opponents), progress) as advance:
        for entrant, agent in zip(entrants, made, strict=True):
            player = Player.of(agent)._replace(name=entrant.run or agent.name, checkpoint=entrant.checkpoint)
            for opponent in opponents:
                contest = Contest(table, agent, opponent, beside, seatings, games, seed, threads)
                own = [] if record is None else list(map(kept, contest.duplicates))
                results.append(Evaluation(player, NOBODY if cooperative else Player.of(opponent), contest.summary(own)))
                matches += own
                advance(1)
    records = chain.from_iterable(played.records() for played in matches)
    in_file = None if record is None else append_records(record, records)
    partnered = None if beside is None else Player.of(beside)
    added = sum(played.moves[..., 0].size for played in matches)
    return Evaluations(tuple(results), table.options, seed, in_file, partnered, seatings, added)


def _with_checkpoints(agents: Sequence[AgentLike]) -> list[_Entrant]:
    """Each run folder gives way to its kept policies. Any other agent stays, as a reference."""
    entrants = []
    for agent in agents:
        spec = spec_of(agent)
        if spec and spec.kind == "path" and (folder := Path(spec.target).expanduser()).is_dir():
            files = _kept_policies(folder)
            entrants += [_Entrant(replace(spec, target=str(file)), str(spec), file.name) for file in files]
        else:
            entrants.append(_Entrant(agent))
    if not any(entrant.checkpoint for entrant in entrants):
        raise ValueError("checkpoints are kept in run folders, but none of these agents is one. Name a run's folder.")
    return entrants


def _kept_policies(folder: Path) -> list[Path]:
    """The checkpoints, whose names sort by their steps, and then the newest policy unless it is the last of them."""
    saved, newest = sorted(folder.glob("checkpoints/step-*.safetensors")), folder / NAME_IN_A_RUN
    if saved and PolicyFile.load(saved[-1], transfer=True).steps == PolicyFile.load(newest, transfer=True).steps:
        return saved
    return [*saved, newest]
