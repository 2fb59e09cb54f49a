"""The tables in use: who sits at each, how many there may be, and the record that each leaves."""

import os
import secrets
import threading
import time
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field

from .._checks import MAX_SEED
from .._seeds import derive_seed
from ..games.table import Table
from ..records.files import append_records
from ..records.record import GameRecord
from ..records.schema import to_json
from .menu import Menu
from .page import Json
from .sitting import Refusal, Sitting, log
from .study import Schedule

MAX_TABLES = 100
IDLE_SECONDS = 30 * 60
LONGEST_CODE = 64


@dataclass(eq=False)
class Place:
    sitting: Sitting
    participant: str | None
    token: str = field(default_factory=secrets.token_urlsafe)
    """The secret, kept in a cookie, by which one browser owns the game."""
    last_used: float = field(default_factory=time.monotonic)
    recorded: bool = False


class Lobby:
    def __init__(self, menu: Menu, path: str | os.PathLike[str] | None, schedule: Schedule | None) -> None:
        self.menu, self.schedule, self._path = menu, schedule, path
        self._places: list[Place] = []
        self._unsaved: list[GameRecord] = []
        self._lock = threading.RLock()  # never held while an agent thinks

    def find(self, token: str) -> Place | None:
        for place in list(self._places):
            if secrets.compare_digest(place.token.encode(), token.encode()):
                place.last_used = time.monotonic()
                return place
        return None

    def start(self, request: Mapping[str, object], old: Place | None) -> Place:
        """A new game, in place of this browser's last."""
        if self.schedule:
            return self._enrol(self.schedule, request.get("code"))
        if old and not old.sitting.over and request.get("id") != old.sitting.id:
            raise Refusal(409, "You are already playing this game, in another tab.")
        table, names = self.menu.table_of(request), request.get("agents")
        seats = self.menu.seats(table)
        if not isinstance(names, list) or len(names) != len(seats) or not all(map(list.__contains__, seats, names)):
            raise Refusal(400, "Choose one of the agents on offer for each seat.")
        typed = str(request.get("seed", "")).strip() or str(secrets.randbelow(10**9))
        if not typed.isdecimal() or int(typed) > MAX_SEED:
            raise Refusal(400, f"A seed is a whole number from 0 to {MAX_SEED}. Leave it empty for a random one.")
        sitting = self.sit(table, int(typed), 0, names)
        if old:
            self._close(old)
        return self._admit(Place(sitting, None))

    def sit(self, table: Table, seed: int, seat: int, names: list[str]) -> Sitting:
        agents = [self.menu.agent(name, table, derive_seed(seed, "agent", place)) for place, name in enumerate(names)]
        adviser = None if self.schedule else self.menu.agent(self.menu.adviser(table), table, derive_seed(seed, "hint"))
        return Sitting(table, seed, seat, agents, adviser)

    def _enrol(self, schedule: Schedule, typed: object) -> Place:
        """The participant's game in progress, which moves to this browser, or else their next one."""
        code = unicodedata.normalize("NFC", typed).strip() if isinstance(typed, str) else ""
        if not (0 < len(code) <= LONGEST_CODE and code.isprintable()):
            raise Refusal(400, f"Enter the code that you were given. It has from 1 to {LONGEST_CODE} characters.")
        with self._lock:
            for place in [place for place in self._places if place.participant == code]:
                if not place.sitting.over:
                    place.token, place.last_used = secrets.token_urlsafe(), time.monotonic()
                    return place
                self._close(place)
            if schedule.done(code) >= schedule.length:
                raise Refusal(403, "You have played all of your games. Thank you!")
            table, (agent, seat) = self.menu.table, schedule.next_game(code)
            partner = self.menu.partner or agent
            names = [partner if step in table.teams[0] else agent for step in range(1, table.num_players)]
            return self._admit(Place(self.sit(table, secrets.randbits(63), seat, names), code))

    def _admit(self, place: Place) -> Place:
        with self._lock:
            if len(self._places) >= MAX_TABLES:
                finished = [other for other in self._places if other.sitting.over]
                if not finished:
                    raise Refusal(503, f"All {MAX_TABLES} tables are in use. Try again in a few minutes.")
                self._close(min(finished, key=lambda other: other.last_used))
            self._places.append(place)
        return place

    def progress(self, place: Place) -> Json:
        """How far a participant has come, for their page."""
        if self.schedule is None or place.participant is None:
            return {}
        return {"code": place.participant, "done": self.schedule.done(place.participant), "of": self.schedule.length}

    def close_idle(self, seconds: float) -> None:
        for place in list(self._places):
            if time.monotonic() - place.last_used >= seconds:
                self._close(place)

    def _close(self, place: Place) -> None:
        with self._lock:
            if place in self._places:
                self._places.remove(place)
                place.sitting.closed.set()
                self.record(place)

    def record(self, place: Place) -> None:
        """Add a game to the file, once. Only a study keeps the unfinished ones, since it must count them."""
        with self._lock:
            if self._path is None or place.recorded:
                return
            record, place.recorded = place.sitting.record(place.participant), True
            if self.schedule:
                self.schedule.note(record)
            elif not record.finished:
                return
            self._unsaved.append(record)
            try:
                append_records(self._path, self._unsaved)
                self._unsaved.clear()
            except (OSError, ValueError) as error:
                log.error("%s\nThis game will be added with the next one. Its record is:\n%s", error, to_json(record))
