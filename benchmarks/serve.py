"""Thirty people at one `glt serve`: `python -m benchmarks.serve`. It takes a minute, and needs a quiet machine."""

import http.client
import json
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import tyro


class Player:
    """What a browser sends, over one connection."""

    def __init__(self, address: str) -> None:
        self.connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)
        self.headers = {"Content-Type": "application/json"}
        self.state: dict[str, Any] = {}

    def send(self, name: str, **details: object) -> tuple[int, dict[str, Any]]:
        body = json.dumps({"id": self.state.get("id"), "at": self.state.get("at"), **details})
        self.connection.request("POST", f"/api/{name}", body, self.headers)
        response = self.connection.getresponse()
        return response.status, json.load(response)

    def act(self, name: str, **details: object) -> None:
        """Start a game or make a move, and wait until the agents have answered."""
        status, self.state = self.send(name, **details)
        if status != 200:
            raise RuntimeError(f"{name} was refused: {self.state}")
        while self.state["waiting"]:
            self.state = self.send("advance")[1]

    def any_move(self, chance: random.Random) -> list[int]:
        frame = self.state["frames"][-1]
        return chance.sample(frame["legal"], frame["picks_left"] or 1)


def play(address: str, game: str, agent: str, seconds: float, thinking: float, seed: int) -> list[float]:
    """The time from each move to the last of the agents' answers."""
    player, chance, waits = Player(address), random.Random(seed), []
    seats = player.send("seats", game=game)[1]["seats"]
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        if player.state.get("over", True):
            player.act("start", game=game, agents=[agent] * len(seats))
        time.sleep(chance.uniform(0, 2 * thinking))
        began = time.perf_counter()
        player.act("move", actions=player.any_move(chance))
        waits.append(time.perf_counter() - began)
        if player.state["failure"]:
            raise RuntimeError(player.state["failure"])
    return waits


def main(game: str = "glt", players: int = 30, seconds: float = 20, thinking: float = 1) -> None:
    """Time the moves of people who play `ppo`: alone, and then beside two tables where `expert` searches nonstop.

    Args:
        game: a game with a shipped `ppo`.
        players: how many play `ppo` at once.
        seconds: the length of each of the two readings.
        thinking: the mean seconds before each move. At the table's normal pace a person needs several.
    """
    flags = ["serve", "--game", game, "--against", "ppo", "expert", "--port", "0"]
    command = [sys.executable, "-c", "from training.cli.main import main; main()", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(line for line in server.stdout or [] if line.startswith("http")).strip()
            play(address, game, "expert", 1, 0, 0)  # it may have to compile
            for searches in (0, 2):
                with ThreadPoolExecutor(players + searches) as pool:
                    slow = [pool.submit(play, address, game, "expert", seconds, 0, seed) for seed in range(searches)]
                    quick = [
                        pool.submit(play, address, game, "ppo", seconds, thinking, seed) for seed in range(players)
                    ]
                waits = np.concatenate([table.result() for table in quick]) * 1000
                median, high, longest = np.percentile(waits, [50, 99, 100])
                print(
                    f"{players} players, beside {searches} searching tables that made "
                    f"{sum(len(table.result()) for table in slow)} moves: {len(waits)} moves were answered in a median "
                    f"of {median:.1f} ms; 99% within {high:.1f} ms; the longest took {longest:.1f} ms."
                )
        finally:
            server.terminate()


if __name__ == "__main__":
    tyro.cli(main, prog="python -m benchmarks.serve")
