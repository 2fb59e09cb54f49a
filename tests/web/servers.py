"""Servers on the loopback address, for the tests of the table."""

import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import uvicorn

from glt_env.games.table import Table
from glt_env.web.lobby import Lobby
from glt_env.web.menu import Menu
from glt_env.web.server import _schedule, application


@contextmanager
def running(
    against=("heuristic", "random"), record=None, games=None, partner=None, finish_url=None, parameter="code", **options
):
    """Yields the address and the lobby of a server in a thread. `games` makes it a study."""
    menu = Menu(Table(**options), against, partner)
    lobby = Lobby(menu, record, games and _schedule(menu, games, record), finish_url)
    app = application(lobby, {"127.0.0.1", "lab.test"}, {"lab.test"}, "", parameter)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/", lobby
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def command(*flags, script="from training.cli.main import main; main()"):
    """Yields the address and the process of `glt serve`."""
    words = [sys.executable, "-c", script, "serve", "--port", "0", *flags]
    with subprocess.Popen(list(map(str, words)), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(line for line in process.stdout if line.startswith("http")).strip(), process
        finally:
            process.kill()
