"""`serve`: the table in a browser. The page is one file, and all else is a POST of JSON to `api/NAME`."""

import asyncio
import os
import re
import signal
import socket
import threading
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import anyio
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from threadpoolctl import threadpool_limits

from .._checks import is_list, whole_number
from ..agents.factory import AgentLike, table_of_agents
from ..records.files import append_records, load_records
from ..sitting.game import HUMAN, as_people_play
from .lobby import IDLE_SECONDS, MAX_TABLES, Lobby
from .menu import ABOUT_AGENTS, Menu
from .page import Json, page
from .schedule import Schedule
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
    code_parameter: str | None = None,
    finish_url: str | None = None,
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
        code_parameter: in a study, the parameter of the address that fills in a code. By default, it is `?code=`.
        finish_url: in a study, where a participant is sent once their last game is saved.
        port: 0 takes a free one.
        host: the address to listen on. By default only this machine can connect.
        allow_hosts: the names under which other machines, or a proxy, reach it. Any other name is refused.
        **options: as for `env`. They are the start page's defaults, or the game of a study. Outside a study,
            Hearts is played to 100, Spades to 500 and Euchre to 10, unless you give a length.
    """
    specs: list[Any] = list(against) if is_list(against) else [against]
    table = table_of_agents(specs, options)
    table = table if study else as_people_play(table, options)
    if table.on_illegal != "raise":
        raise ValueError("the table refuses an illegal move and has no forfeits, so on_illegal must be 'raise'")
    names = [_host_name(name) for name in ([allow_hosts] if isinstance(allow_hosts, str) else allow_hosts)]
    if host in ("0.0.0.0", "::") and not names:
        raise ValueError(f"with host {host}, also give --allow-host the name or address that other machines will use")
    if study and not (record and specs):
        raise ValueError("a study needs the agents to measure and a file for its games: give --against and --record")
    for flag, value in {"--games": games, "--code-parameter": code_parameter, "--finish-url": finish_url}.items():
        if value is not None and not study:
            raise ValueError(f"{flag} is for a study. Add --study, or leave it out.")
    if finish_url is not None and not re.fullmatch(r"https?://[^/\s]+\S*", finish_url):
        raise ValueError(f"--finish-url is a whole address, such as https://example.org/done, and not {finish_url!r}")
    if record:
        append_records(record, [])  # if the file cannot take the games, say so before any is played
    with _listen(host, whole_number("port", port, 0, 65535)) as listener:
        menu = Menu(table, specs, partner)
        lobby = Lobby(menu, record, _schedule(menu, games, record) if study and record else None, finish_url)
        _warm_up(menu)
        shown = names[0] if host in ("0.0.0.0", "::") else host
        address = f"http://{f'[{shown}]' if ':' in shown else shown}:{listener.getsockname()[1]}/"
        app = application(lobby, {*_LOOPBACK, host.lower(), *names}, set(names), address, code_parameter or "code")
        config = uvicorn.Config(app, log_config=None, access_log=False, lifespan="on", timeout_graceful_shutdown=1)
        with threadpool_limits(1, "blas"):  # the tables are the threads
            _run(uvicorn.Server(config), listener)


def _run(server: uvicorn.Server, listener: socket.socket) -> None:
    """Serve until a signal, which takes its usual effect once the open games are recorded.

    The server has a thread of its own, since a notebook's main thread already has an event loop.
    """
    heard: list[int] = []

    def stop(number: int, frame: object) -> None:
        heard.append(number)
        server.should_exit = True

    names = ("SIGINT", "SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    handlers = {number: signal.signal(number, stop) for number in numbers if signal.getsignal(number) != signal.SIG_IGN}
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    while thread.is_alive():
        thread.join(0.2)  # on Windows, no signal interrupts a wait
    for number, handler in handlers.items():
        signal.signal(number, handler)
    if heard:
        signal.raise_signal(heard[0])


def application(
    lobby: Lobby, hosts: set[str], proxies: set[str], greeting: str, code_parameter: str = "code"
) -> Starlette:
    """The routes. `hosts` are the names that it answers to, and a page under one of `proxies` may have another."""
    study: Json = {"study": True, "codeParameter": code_parameter, "games": []}
    offer: Json = study if lobby.schedule else {"games": lobby.menu.games(), "agents": ABOUT_AGENTS}
    html = page("table", "Card table", offer, "start")

    async def respond(request: Request) -> Response:
        try:
            _check_sender(request, hosts, proxies)
            if request.url.path == "/":
                return HTMLResponse(html, headers=_HEADERS)
            if request.method != "POST":
                raise Refusal(404, "There is no such page. Games and their reviews are at the table's own address.")
            answer = partial(_answer, lobby, request.path_params["name"], await _json_of(request))
            reply = await anyio.to_thread.run_sync(answer, limiter=request.state.threads, abandon_on_cancel=True)
        except Refusal as refusal:
            if request.method != "POST":
                return PlainTextResponse(str(refusal), refusal.status, _HEADERS)
            return JSONResponse({"error": str(refusal), **refusal.details}, refusal.status, _HEADERS)
        return JSONResponse(reply, headers=_HEADERS)

    async def close_idle_tables() -> None:
        while True:
            await asyncio.sleep(IDLE_SECONDS / 30)
            await anyio.to_thread.run_sync(lobby.close_idle, IDLE_SECONDS)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[dict[str, object]]:
        print(f"The table is open, until Ctrl-C, at\n{greeting}", flush=True)
        closing = asyncio.create_task(close_idle_tables())
        try:
            yield {"threads": anyio.CapacityLimiter(2 * MAX_TABLES)}  # so that no table waits for another's search
        finally:
            closing.cancel()
            lobby.close_idle(0)

    routes = [Route("/api/{name}", respond, methods=["POST"]), Route("/{page:path}", respond)]
    return Starlette(routes=routes, lifespan=lifespan, max_body_size=LARGEST_REQUEST)


def _answer(lobby: Lobby, name: str, request: Mapping[str, object]) -> Json:
    visit = lobby.find(request.get("id"))
    if name == "seats" and not lobby.schedule:
        table = lobby.menu.table_of(request)
        places = enumerate(PLACES[table.num_players], 1)
        names = [f"{name} (partner)" if seat in table.teams[0] else name for seat, name in places]
        return {
            "names": names,
            "seats": lobby.menu.seats(table),
            "hands": "no limit" if table.play_to else table.num_hands,
        }
    if name == "start":
        visit = lobby.start(request, visit)
    if name in ("start", "state"):
        return lobby.report(visit, visit.state) if visit else {}
    if name not in _AT_THE_TABLE:
        raise Refusal(404, "There is no such request.")
    if visit is None:
        raise Refusal(409, "That game is no longer open here. It was left idle, or taken up in another tab.")
    if not visit.lock.acquire(blocking=False):
        raise Refusal(423, "The table is busy.")
    try:
        reply = _AT_THE_TABLE[name](visit, request)
    finally:
        visit.lock.release()
    return lobby.report(visit, reply)


def _check_sender(request: Request, hosts: set[str], proxies: set[str]) -> None:
    """Refuse a name that was not allowed, which is how DNS rebinding arrives, and any request from another site."""
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    site = request.headers.get("sec-fetch-site")
    try:
        is_allowed, sender = _host_name(host) in hosts, urlsplit(origin or f"//{host}")
        # A proxy may put its own name for us in the host, and then only the origin has the browser's.
        is_own = sender.netloc == host or sender.hostname in (hosts if site == "same-origin" else proxies)
    except ValueError:
        is_allowed = False
    advice = "If this is its own address, or its proxy's, whoever runs it must add the name with --allow-host."
    if not is_allowed:
        raise Refusal(400, f"This server does not answer to that name. {advice}")
    is_link = request.url.path == "/" and request.headers.get("sec-fetch-dest") == "document"
    if not is_own or not (is_link or site in ("same-origin", "none", None)):
        raise Refusal(403, f"This server takes no requests from other sites. {advice}")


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
    table, others = menu.table, menu.table.num_players - 1
    agents = [menu.adviser(table, 0) or menu.agent("random", table, 0) for _ in range(others)]
    Visit(table, 0, others, agents, None).advance()


def _schedule(menu: Menu, games: int | None, path: str | os.PathLike[str]) -> Schedule:
    table, has_teams = menu.table, len(menu.table.teams[0]) > 1
    if has_teams != bool(menu.partner):
        needs = "needs --partner, so that only the opponents vary" if has_teams else "can have no --partner"
        raise ValueError(f"a study of {table} {needs}")
    agents, partner = menu.identities(menu.against), menu.identities(filter(None, [menu.partner]))
    if HUMAN in agents | partner:
        raise ValueError(f"the records call the participant {HUMAN!r}, so give that agent another name")
    if len(set(agents.values())) < len(agents):
        raise ValueError("two of the --against agents are the same agent under two names. Give it once.")
    schedule = Schedule(
        table, agents, partner, whole_number("games", table.num_players if games is None else games, 1, 1000)
    )
    earlier = load_records(path) if os.path.exists(os.path.expanduser(path)) else []
    for record in sorted(earlier, key=lambda record: record.started or ""):
        try:
            schedule.note(record)
        except ValueError as error:
            raise ValueError(
                f"cannot go on with the study in {path}: {error}. Start it as before, or --record another file."
            ) from None
    return schedule
