"""A sitting in a browser. All that the browser learns of the game comes from here, and is the person's own view."""

import logging
import secrets
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime

from ..agents.base import Agent
from ..agents.factory import agent_at
from ..agents.policies.policy import Policy
from ..agents.search.base import SearchAgent
from ..display.names import seat_names
from ..display.scene import scene_of
from ..engine.appearance import points
from ..engine.row import Rows
from ..envs.illegal import IllegalActionError, broken_rule
from ..games.table import Table
from ..records.record import GameRecord
from ..sitting.game import Sitting, advice
from .page import Json, scene_json, table_json
from .replay import replay_page

SECONDS_BEFORE_A_REPLY = 0.25
"""Once the agents have taken this long, the browser gets the moves that they have made so far."""
# The other players, clockwise from the person's left. A study must not call them by their agents' names.
PLACES = {
    2: ["Rival"],
    3: ["West", "East"],
    4: ["West", "North", "East"],
    5: ["West", "Northwest", "Northeast", "East"],
}

log = logging.getLogger(__name__)


class Refusal(Exception):
    """A request that changed nothing. No other error's message reaches a browser, since it might name hidden cards."""

    def __init__(self, status: int, message: str, **details: object) -> None:
        super().__init__(message)
        self.status, self.details = status, details


class Visit:
    """
    Args:
        seat: the person's.
        agents: for the other seats, clockwise from the person's left.
        adviser: gives the hints, if there are any.
        participant: the person's code in a study, where the agents' names, the seed and the replay stay secret.
    """

    def __init__(
        self,
        table: Table,
        seed: int,
        seat: int,
        agents: Sequence[Agent],
        adviser: Agent | None,
        participant: str | None = None,
    ) -> None:
        self.id = secrets.token_urlsafe()  # a secret: whichever tab knows it owns the game
        self.participant = participant
        self.last_used, self.is_recorded = time.monotonic(), False
        self.lock, self.closed = threading.Lock(), threading.Event()
        self.failure = ""
        self._table, self._seed, self._seat, self._adviser = table, seed, seat, adviser
        clockwise = [(seat + step) % table.num_players for step in range(table.num_players)]
        for agent in agents:
            agent.abandoned = self.closed
        self._sitting = Sitting(table, seed, dict(zip(clockwise[1:], agents, strict=True)))
        places = dict(zip(clockwise, ["You", *PLACES[table.num_players]], strict=True))
        self._names = seat_names(table, [places[player] for player in sorted(places)])
        self._game, self._started = self._sitting.game, datetime.now(UTC)
        self._scores: list[list[str]] = []  # [finished hands][seats]
        self._about = table_json(table) | {"you": seat, "names": self._names, "hasHints": adviser is not None}
        self._about["agents"] = {} if participant else dict(enumerate(self._sitting.names(person="")))
        self._ending: list[Json] = []  # the last hand's end, until the person moves in the next one
        self._show([self._frame(self._game.rows)])

    @property
    def over(self) -> bool:
        return self._game.over or bool(self.failure) or self.closed.is_set()

    def move(self, at: object, actions: object) -> Json:
        """The person's move: one action, or all the cards of a pass. `at` is how many moves their page has seen."""
        self._require_turn(at)
        wanted = self._picks_left or 1
        if not isinstance(actions, list) or len(actions) != wanted:
            raise Refusal(400, f"This move is a list of {wanted} action ids.")
        trial, frames = self._game.copy(), []
        with self._ending_on_failure("The game's rules"):
            for action in actions:
                try:
                    trial.play(action)
                except IllegalActionError as error:
                    raise Refusal(400, f"That is not allowed: {error.rule}.") from None
            self._ending = []
            for action in actions:
                frames = self._play(action)
        return self._show(frames)

    def advance(self) -> Json:
        """Let the agents move, towards the person's next turn."""
        frames, deadline = [], time.monotonic() + SECONDS_BEFORE_A_REPLY
        while not self.over and self._game.turn != self._seat and time.monotonic() < deadline:
            with self._ending_on_failure(f"The agent that plays {self._names[self._game.turn]}"):
                frames += self._play(self._sitting.choice())
        return self._show(frames)

    def hint(self, at: object) -> Json:
        """The adviser's move, with its figures. A pass has none, since they are for one card at a time."""
        if self._adviser is None:
            raise Refusal(403, "There are no hints at this table.")
        self._require_turn(at)
        trial, actions = self._game.copy(), []
        for _ in range(self._picks_left or 1):
            action, notes = advice(self._adviser, trial)
            trial.play(action)
            actions.append(action)
        notes = notes if len(actions) == 1 else {}
        meaning = "how much it favours each move" if isinstance(self._adviser, Policy) else "points of expected lead"
        legend = f"The figures are {meaning}." if notes else ""
        return {"agent": self._adviser.name, "actions": actions, "notes": notes, "legend": legend}

    def review(self) -> Json:
        """The replay of the finished game, with the person's mistakes marked."""
        if self.participant or not self._game.over:
            raise Refusal(403, "A replay shows every hand, so there is one only after the game, and none in a study.")
        policy = self._adviser if isinstance(self._adviser, Policy) else None
        table, players = self._table, range(self._table.num_players)
        searcher = agent_at(table, "expert", policy=policy, worlds=16) if policy else agent_at(table, "pimc")
        searchers = [searcher if seat == self._seat and isinstance(searcher, SearchAgent) else None for seat in players]
        return {"page": replay_page(self.record(), [policy for _ in players], searchers, self._names, threads=1)}

    def record(self) -> GameRecord:
        """The game so far. A participant's has the times of its moves."""
        record = self._sitting.record()
        if self.participant is None:
            return record
        started, seconds = self._started.isoformat(timespec="seconds"), self._sitting.seconds[: len(record.moves)]
        return replace(record, participant=self.participant, started=started, seconds=seconds)

    def _require_turn(self, at: object) -> None:
        if self.over or at != len(self._sitting.moves) or self._game.turn != self._seat:
            raise Refusal(409, "The game had moved on. This is how it stands.")

    @contextmanager
    def _ending_on_failure(self, culprit: str) -> Iterator[None]:
        try:
            yield
        except Refusal:
            raise
        except (Exception, SystemExit):
            if not self.closed.is_set():  # which stops a search by raising
                self.failure = f"{culprit} failed, so this game has ended. The server's log has the cause."
                log.exception("%s failed, which ended a game of %s.", culprit, self._table)

    def _play(self, action: int) -> list[Json]:
        """Returns a frame of the new position, after one of the finished hand if the action ended it."""
        before, frames = self._game.copy(), []
        if self._sitting.play(action):
            ended, unit = before.after(action), self._table.description.score_unit
            gains = (ended.rows["totals"] - before.rows["totals"])[0, : len(self._names)]
            self._scores = [*self._scores, [points(gain / unit) for gain in gains]]
            frames.append(self._frame(ended.rows, before.rows))
            self._ending = [] if self._game.over else frames
        return frames if self._game.over else [*frames, self._frame(self._game.rows)]

    def _frame(self, rows: Rows, before: Rows | None = None) -> Json:
        scene = scene_of(self._table, rows, self._names, self._seat, before)
        choices: Sequence[int] = [card for seat in scene.seats if seat.index == scene.mover for card in seat.cards]
        if scene.phase == "bid":  # an auction offers only a few of its calls at a time, so the others are not shown
            choices = (
                () if self._table.setup.most_in_a_row else range(self._table.setup.cards, self._table.setup.actions)
            )
        barred = [action for action in choices if scene.legal and action not in scene.legal]
        self._picks_left = scene.picks_left
        why = {action: broken_rule(self._table, rows[0], action, you=True) for action in barred}
        return scene_json(scene) | {"why": why, "scores": self._scores}

    def _show(self, frames: list[Json]) -> Json:
        """The reply that brings a page up to date. `state` is replaced whole, so any thread may read it."""
        self._latest: list[Json] = frames[-1:] or self._latest
        self.state: Json = {
            "at": len(self._sitting.moves),
            "game": self._about,
            "frames": self._ending + self._latest,
            "waiting": not self.over and self._game.turn != self._seat,
            "over": self.over,
            "failure": self.failure,
            "seed": str(self._seed) if self.over and not self.participant else None,  # it gives away the deals
        }
        return self.state | {"frames": frames or self._latest}
