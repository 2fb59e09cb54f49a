"""The tables in use: who sits at each, how many there may be, and the record that each leaves."""

import os
import secrets
import threading
import time
from collections.abc import Mapping
from dataclasses import replace

from .._checks import MAX_SEED
from .._seeds import derive_seed
from ..games.table import Table
from ..records.files import append_records
from ..records.record import GameRecord
from ..records.schema import to_json
from .menu import Menu
from .page import Json
from .schedule import Schedule, person, seating_of, tidied
from .visit import Refusal, Visit, log

MAX_TABLES = 100
IDLE_SECONDS = 30 * 60
LONGEST_CODE = 64
CANNOT_SAVE = "The server cannot save games at the moment. Try again in a few minutes."


class Lobby:
    def __init__(
        self, menu: Menu, path: str | os.PathLike[str] | None, schedule: Schedule | None, finish_url: str | None = None
    ) -> None:
        self.menu, self.schedule, self._path, self._finish_url = menu, schedule, path, finish_url
        self._visits: dict[str, Visit] = {}  # by id
        self._unsaved: dict[Visit, GameRecord] = {}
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
            raise Refusal(400, f"A deal number is a whole number from 0 to {MAX_SEED}. Leave it empty for any.")
        visit = self.sit(table, int(typed), 0, names)
        if old:
            self._close(old)
        return self._admit(visit)

    def sit(self, table: Table, seed: int, seat: int, names: list[str], code: str | None = None) -> Visit:
        agents = [self.menu.agent(name, table, derive_seed(seed, "agent", step)) for step, name in enumerate(names)]
        adviser = None if code else self.menu.adviser(table, derive_seed(seed, "hint"))
        return Visit(table, seed, seat, agents, adviser, code)

    def _enrol(self, schedule: Schedule, typed: object) -> Visit:
        """The participant's game in progress, which moves to this tab, or else their next one."""
        code = tidied(typed) if isinstance(typed, str) else ""
        if not (0 < len(code) <= LONGEST_CODE and code.isprintable()):
            raise Refusal(400, f"Enter the code that you were given. It has from 1 to {LONGEST_CODE} characters.")
        with self._lock:
            for visit in [visit for visit in self._visits.values() if person(visit.participant or "") == person(code)]:
                if not visit.over:
                    del self._visits[visit.id]
                    visit.id, visit.last_used = secrets.token_urlsafe(), time.monotonic()
                    return self._admit(visit)
                self._close(visit)
            if not self._save():
                raise Refusal(503, CANNOT_SAVE)
            if schedule.done(code) >= schedule.length:
                raise Refusal(403, "You have played all of your games. Thank you!", finishUrl=self._finish_url)
            table, (agent, seat) = self.menu.table, schedule.next_game(code)
            partner = self.menu.partner or agent
            names = [partner if step in table.teams[0] else agent for step in range(1, table.num_players)]
            visit = self._admit(self.sit(table, secrets.randbits(63), seat, names, schedule.spelling(code)))
            if not self._append([self._record_of(visit, "open")]):  # so that it is counted even if we are killed
                del self._visits[visit.id]
                raise Refusal(503, CANNOT_SAVE)
            return visit

    def _admit(self, visit: Visit) -> Visit:
        with self._lock:
            if len(self._visits) >= MAX_TABLES:
                finished = [other for other in self._visits.values() if other.over]
                if not finished:
                    raise Refusal(503, f"All {MAX_TABLES} tables are in use. Try again in a few minutes.")
                self._close(min(finished, key=lambda other: other.last_used))
            self._visits[visit.id] = visit
        return visit

    def report(self, visit: Visit, state: Json) -> Json:
        """A game's state for its page. One that is over is recorded first, and the page learns if that failed."""
        if visit.over:
            self._record(visit)
        state = state | {"id": visit.id, "unsaved": visit in self._unsaved}
        if self.schedule is None or (code := visit.participant) is None:
            return state
        done, length = self.schedule.done(code), self.schedule.length
        return state | {"code": code, "done": done, "of": length, "finishUrl": done >= length and self._finish_url}

    def close_idle(self, seconds: float) -> None:
        for visit in list(self._visits.values()):
            if time.monotonic() - visit.last_used >= seconds:
                self._close(visit)
        self._save()

    def _close(self, visit: Visit) -> None:
        with self._lock:
            if self._visits.pop(visit.id, None):
                visit.closed.set()
                self._record(visit)

    def _record(self, visit: Visit) -> None:
        """Add a game to the file, once. Only a study keeps the unfinished ones, since it must count them."""
        with self._lock:
            if self._path and not visit.is_recorded:
                record, visit.is_recorded = self._record_of(visit, "failed" if visit.failure else "ended"), True
                if self.schedule or record.finished:
                    self._unsaved[visit] = record
            self._save()

    def _record_of(self, visit: Visit, state: str) -> GameRecord:
        record = visit.record()
        if self.schedule is None:
            return record
        _, agent, partner = seating_of(record)
        agents = {
            role: self.schedule.identities[name] for role, name in [("agent", agent), ("partner", partner)] if name
        }
        return replace(record, study={"state": state, **agents})

    def _save(self) -> bool:
        """Write the games that wait, and say whether that worked. A study counts a game only once it is written."""
        with self._lock:
            if self._unsaved and not self._append(list(self._unsaved.values())):
                return False
            if self.schedule:
                for record in self._unsaved.values():
                    self.schedule.note(record)
            self._unsaved.clear()
            return True

    def _append(self, records: list[GameRecord]) -> bool:
        try:
            append_records(self._path or "", records)
        except (OSError, ValueError) as error:
            log.error("%s\nThese games are not saved yet:\n%s", error, "\n".join(map(to_json, records)))
            return False
        return True
