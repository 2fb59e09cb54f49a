"""The tables in use: who sits at each, how many there may be, and the record that each leaves."""

import os
import secrets
import threading
import time
import unicodedata
from collections.abc import Mapping

from .._checks import MAX_SEED
from .._seeds import derive_seed
from ..games.table import Table
from ..records.files import append_records
from ..records.record import GameRecord
from ..records.schema import to_json
from .menu import Menu
from .page import Json
from .study import Schedule
from .visit import Refusal, Visit, log

MAX_TABLES = 100
IDLE_SECONDS = 30 * 60
LONGEST_CODE = 64


class Lobby:
    def __init__(self, menu: Menu, path: str | os.PathLike[str] | None, schedule: Schedule | None) -> None:
        self.menu, self.schedule, self._path = menu, schedule, path
        self._visits: dict[str, Visit] = {}  # by id
        self._unsaved: list[GameRecord] = []
        self._lock = threading.RLock()  # never held while an agent thinks

    def find(self, id: object) -> Visit | None:
        if visit := self._visits.get(str(id)):
            visit.last_used = time.monotonic()
        return visit

    def start(self, request: Mapping[str, object], old: Visit | None) -> Visit:
        """A new game, in place of this tab's last."""
        if self.schedule:
            return self._enrol(self.schedule, request.get("code"))
        table, names = self.menu.table_of(request), request.get("agents")
        seats = self.menu.seats(table)
        if not isinstance(names, list) or len(names) != len(seats) or not all(map(list.__contains__, seats, names)):
            raise Refusal(400, "Choose one of the agents on offer for each seat.")
        typed = str(request.get("seed", "")).strip() or str(secrets.randbelow(10**9))
        if not typed.isdecimal() or int(typed) > MAX_SEED:
            raise Refusal(400, f"A seed is a whole number from 0 to {MAX_SEED}. Leave it empty for a random one.")
        visit = self.sit(table, int(typed), 0, names)
        if old:
            self._close(old)
        return self._admit(visit)

    def sit(self, table: Table, seed: int, seat: int, names: list[str]) -> Visit:
        agents = [self.menu.agent(name, table, derive_seed(seed, "agent", step)) for step, name in enumerate(names)]
        adviser = None if self.schedule else self.menu.agent(self.menu.adviser(table), table, derive_seed(seed, "hint"))
        return Visit(table, seed, seat, agents, adviser)

    def _enrol(self, schedule: Schedule, typed: object) -> Visit:
        """The participant's game in progress, which moves to this tab, or else their next one."""
        code = unicodedata.normalize("NFC", typed).strip() if isinstance(typed, str) else ""
        if not (0 < len(code) <= LONGEST_CODE and code.isprintable()):
            raise Refusal(400, f"Enter the code that you were given. It has from 1 to {LONGEST_CODE} characters.")
        with self._lock:
            for visit in [visit for visit in self._visits.values() if visit.participant == code]:
                if not visit.over:
                    del self._visits[visit.id]
                    visit.id, visit.last_used = secrets.token_urlsafe(), time.monotonic()
                    return self._admit(visit)
                self._close(visit)
            if schedule.done(code) >= schedule.length:
                raise Refusal(403, "You have played all of your games. Thank you!")
            table, (agent, seat) = self.menu.table, schedule.next_game(code)
            partner = self.menu.partner or agent
            names = [partner if step in table.teams[0] else agent for step in range(1, table.num_players)]
            visit = self.sit(table, secrets.randbits(63), seat, names)
            visit.participant = code
            return self._admit(visit)

    def _admit(self, visit: Visit) -> Visit:
        with self._lock:
            if len(self._visits) >= MAX_TABLES:
                finished = [other for other in self._visits.values() if other.over]
                if not finished:
                    raise Refusal(503, f"All {MAX_TABLES} tables are in use. Try again in a few minutes.")
                self._close(min(finished, key=lambda other: other.last_used))
            self._visits[visit.id] = visit
        return visit

    def progress(self, visit: Visit) -> Json:
        """Which game it is, and how far a participant has come, for their page."""
        if self.schedule is None or (code := visit.participant) is None:
            return {"id": visit.id}
        return {"id": visit.id, "code": code, "done": self.schedule.done(code), "of": self.schedule.length}

    def close_idle(self, seconds: float) -> None:
        for visit in list(self._visits.values()):
            if time.monotonic() - visit.last_used >= seconds:
                self._close(visit)

    def _close(self, visit: Visit) -> None:
        with self._lock:
            if self._visits.pop(visit.id, None):
                visit.closed.set()
                self.record(visit)

    def record(self, visit: Visit) -> None:
        """Add a game to the file, once. Only a study keeps the unfinished ones, since it must count them."""
        with self._lock:
            if self._path is None or visit.is_recorded:
                return
            record, visit.is_recorded = visit.record(), True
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
