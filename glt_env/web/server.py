"""`serve`: the table in a browser. The page is one file, and all else is a POST of JSON to `api/NAME`."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlsplit

import anyio
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route
from threadpoolctl import threadpool_limits

from .._checks import is_list, whole_number
from ..agents.factory import AgentLike, table_of_agents
from ..records.files import append_records, load_records
from ..sitting.game import HUMAN
from .lobby import IDLE_SECONDS, MAX_TABLES, Lobby
from .menu import Menu
from .page import Json, page
from .study import Schedule
from .visit import PLACES, Refusal, Visit

LARGEST_REQUEST = 4096
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY"}
_AT_THE_TABLE: dict[str, Callable[[Visit, Mapping[str, object]], Json]] = {
    "move": lambda visit, request: visit.move(request.get("at"), request.get("actions")),
    "advance": lambda visit, request: visit.advance(),
    "hint": lambda visit, request: visit.hint(request.get("at")),
    "review": lambda visit, request: visit.review(),
}


def serve(
    against: AgentLike | Sequence[AgentLike] = (),
    *,
    partner: AgentLike | None = None,
    record: str | os.PathLike[str] | None = None,
    study: bool = False,
    games: int | None = None,
    port: int = 8765,
    host: str = "127.0.0.1",
    allow_hosts: Iterable[str] = (),
    **options: Any,
) -> None:
    """Open a card table for browsers, print its address, and serve it until Ctrl-C.

    There may be 100 tables at once. One is closed after 30 idle minutes, and a request may have 4,096 bytes. Each table
    plays in a thread of its own, with agents of its own, so a function that several tables share must allow that.

    Args:
        against: the menu of agents, each offered at the tables that it can play. By default, the built-in ones.
        partner: the default partner in a team game. In a study it is every participant's partner.
        record: a file of records, to which each finished game is added before its player sees the result.
        study: fix the game, and have each participant meet the `against` agents in a balanced, shuffled order, with no
            names, hints, seeds or replays. The function `study` then reads the records.
        games: in a study, how many each participant plays against each agent. By default, one for each seat.
        port: 0 takes a free one.
        host: the address to listen on. By default only this machine can connect.
        allow_hosts: the names under which other machines, or a proxy, reach it. Any other name is refused.
        **options: as for `env`. They are the start page's defaults, or the game of a study.
    """
    specs: list[Any] = list(against) if is_list(against) else [against]
    table = table_of_agents(specs, options)
    if table.on_illegal != "raise":
        raise ValueError("the table refuses an illegal move and has no forfeits, so on_illegal must be 'raise'")
    names = [_host_name(name) for name in ([allow_hosts] if isinstance(allow_hosts, str) else allow_hosts)]
    if host in ("0.0.0.0", "::") and not names:
        raise ValueError(f"with host {host}, also give --allow-host the name or address that other machines will use")
    if study and not (record and specs):
        raise ValueError("a study needs the agents to measure and a file for its games: give --against and --record")
    if games is not None and not study:
        raise ValueError("--games is the length of a study. Add --study, or leave it out.")
    if record:
        append_records(record, [])  # if the file cannot take the games, say so before any is played
    with _listen(host, whole_number("port", port, 0, 65535)) as listener:
        menu = Menu(table, specs, partner)
        _warm_up(menu)
        lobby = Lobby(menu, record, _schedule(menu, games, record) if study and record else None)
        shown = names[0] if host in ("0.0.0.0", "::") else host
        address = f"http://{f'[{shown}]' if ':' in shown else shown}:{listener.getsockname()[1]}/"
        app = application(lobby, {*_LOOPBACK, host.lower(), *names}, proxies=set(names), greeting=address)
        config = uvicorn.Config(app, log_config=None, access_log=False, lifespan="on", timeout_graceful_shutdown=1)
        with threadpool_limits(1, "blas"):  # the tables are the threads
            uvicorn.Server(config).run([listener])


def application(lobby: Lobby, hosts: set[str], proxies: set[str], greeting: str) -> Starlette:
    """The routes. `hosts` are the names that it answers to, and a page under one of `proxies` may have another."""
    offer = {"study": bool(lobby.schedule), "games": [] if lobby.schedule else lobby.menu.games()}
    html = page("table", "Card table", offer)
    threads = anyio.CapacityLimiter(2 * MAX_TABLES)  # so many that no table waits for another's search

    async def respond(request: Request) -> Response:
        try:
            _check_sender(request, hosts, proxies)
            if request.method != "POST":
                return HTMLResponse(html, headers=_HEADERS)
            question = (lobby, request.path_params["name"], await _json_of(request))
            reply = await anyio.to_thread.run_sync(_answer, *question, limiter=threads, abandon_on_cancel=True)
        except Refusal as refusal:
            return JSONResponse({"error": str(refusal)}, refusal.status, _HEADERS)
        return JSONResponse(reply, headers=_HEADERS)

    async def close_idle_tables() -> None:
        while True:
            await asyncio.sleep(IDLE_SECONDS / 30)
            await anyio.to_thread.run_sync(lobby.close_idle, IDLE_SECONDS)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        print(f"The table is open, until Ctrl-C, at\n{greeting}", flush=True)
        closing = asyncio.create_task(close_idle_tables())
        try:
            yield
        finally:
            closing.cancel()
            lobby.close_idle(0)

    routes = [Route("/", respond), Route("/api/{name}", respond, methods=["POST"])]
    return Starlette(routes=routes, lifespan=lifespan, max_body_size=LARGEST_REQUEST)


def _answer(lobby: Lobby, name: str, request: Mapping[str, object]) -> Json:
    visit = lobby.find(request.get("id"))
    if name == "seats" and not lobby.schedule:
        table = lobby.menu.table_of(request)
        places = enumerate(PLACES[table.num_players], 1)
        names = ["Partner" if seat in table.teams[0] else name for seat, name in places]
        return {"names": names, "seats": lobby.menu.seats(table), "hands": table.num_hands}
    if name == "start":
        visit = lobby.start(request, visit)
    if name in ("start", "state"):
        return visit.state | lobby.progress(visit) if visit else {}
    if name not in _AT_THE_TABLE:
        raise Refusal(404, "There is no such request.")
    if visit is None:
        raise Refusal(409, "That game is no longer open here. It was left idle, or another has taken its place.")
    if not visit.lock.acquire(blocking=False):
        raise Refusal(423, "The table is busy.")
    try:
        reply = _AT_THE_TABLE[name](visit, request)
        if visit.over:
            lobby.record(visit)
    finally:
        visit.lock.release()
    return reply | lobby.progress(visit)


def _check_sender(request: Request, hosts: set[str], proxies: set[str]) -> None:
    """Refuse a name that was not allowed, which is how DNS rebinding arrives, and any request from another site."""
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    try:
        is_allowed = _host_name(host) in hosts
        is_own = origin is None or urlsplit(origin).netloc == host or urlsplit(origin).hostname in proxies
    except ValueError:
        is_allowed = False
    if not is_allowed:
        raise Refusal(400, "This server does not answer to that name. Whoever runs it can add it with --allow-host.")
    is_link = request.url.path == "/" and request.headers.get("sec-fetch-dest") == "document"
    if not is_own or not (is_link or request.headers.get("sec-fetch-site", "none") in ("same-origin", "none")):
        raise Refusal(403, "This server takes no requests from other sites.")


async def _json_of(request: Request) -> Mapping[str, object]:
    # Another site's page cannot send this type without the leave of a preflight, which is never given.
    if request.headers.get("content-type", "").partition(";")[0] != "application/json":
        raise Refusal(415, "A request's type must be application/json.")
    try:
        body = await request.json()
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise Refusal(400, "A request must be a JSON object.")
    return body


def _host_name(text: str) -> str:
    """Without a port or an IPv6 address's brackets, and in lower case."""
    name = text if text.count(":") > 1 and "[" not in text else urlsplit(f"//{text}").hostname
    if not name or set(text) & set("/*@ "):
        raise ValueError(f"a host is a name or an address, such as lab.example.org, and not {text!r}")
    return name.lower()


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "there is no such address"
        raise ValueError(f"cannot listen on {host}, port {port}: {reason}. Try another --port or --host.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms for an acknowledgement
    return listener


def _warm_up(menu: Menu) -> None:
    """Compile what a move needs, so that the first player does not wait for it."""
    others = menu.table.num_players - 1
    Lobby(menu, None, None).sit(menu.table, 0, others, [menu.adviser(menu.table)] * others).advance()


def _schedule(menu: Menu, games: int | None, path: str | os.PathLike[str]) -> Schedule:
    table, has_teams = menu.table, len(menu.table.teams[0]) > 1
    if has_teams != bool(menu.partner):
        needs = "needs --partner, so that only the opponents vary" if has_teams else "can have no --partner"
        raise ValueError(f"a study of {table} {needs}")
    for name in filter(None, [*menu.against, menu.partner]):
        if menu.agent(name, table, 0).name == HUMAN:  # making it raises, if it cannot play this table
            raise ValueError(f"the records call the participant {HUMAN!r}, so give that agent another name")
    games = whole_number("games", table.num_players if games is None else games, 1, 1000)
    schedule = Schedule(table, menu.against, games)
    for record in load_records(path) if os.path.exists(os.path.expanduser(path)) else []:
        schedule.note(record)
    return schedule
