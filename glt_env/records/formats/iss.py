"""Reading the International Skat Server's games, one to a line. Its player 0 is forehand, and `w` is the server."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from ...engine.row import DISCARDING, PLAYING
from ..record import GameRecord
from .tables import Found, Replay

DEALER = 2
_PROPERTY = re.compile(r"([A-Z][A-Z0-9]?)\[([^\]]*)\]")
_GAMES = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades", "G": "grand", "N": "null"}
_ANNOUNCEMENTS = {"O": "ouvert", "Z": "schwarz", "S": "schneider", "": "plain"}
_OUT_OF_TURN = ("RE", "SC", "TI", "LE")
"""Resigning, showing one's cards, running out of time, and leaving."""


def read_iss(lines: Iterable[str]) -> Iterator[Found]:
    for number, line in enumerate(lines, 1):
        for game in line.split("(;")[1:] or ([line] if line.strip("\ufeff \t\n") else []):
            yield Found(number, partial(_record, game))


def _record(line: str) -> GameRecord:
    properties = dict(_PROPERTY.findall(line))
    words = properties.get("MV", "").upper().split()
    if len(words) < 2 or len(words) % 2 or words[0] != "W":
        raise ValueError("it has no moves that start with the deal, as in MV[w HA.SK.SJ ...]")
    moves = [(who, move) for who, move in zip(words[2::2], words[3::2], strict=True) if who != "W"]
    hand = _Hand(Replay("skat", re.split("[.|]", words[1]), DEALER))
    for who, move in moves:
        if "??" in move:  # a card that the server never learnt
            break
        if move.partition(".")[0] not in _OUT_OF_TURN:
            hand.make(who, move)
    replay = hand.replay
    if replay["phase"] != PLAYING:
        raise ValueError("it stops before the play begins")

    result = dict(re.findall(r"\b([tv]):(-?[0-9]{1,4})\b", properties.get("R", "")))
    tricks = int(result["t"]) if "t" in result and not replay.game.over else None
    record = replay.record([properties.get(f"P{seat}", "") for seat in range(3)], tricks)
    if record.finished and "v" in result and replay["declarer"] >= 0:
        score = record.hand_scores[0][replay["declarer"]]
        if (value := score - 50 if score > 0 else score + 50) != int(result["v"]):
            raise ValueError(f"its result is {result['v']}, but its moves are worth {value:g}")
    return record


class _Hand:
    """Turns each of the server's moves into as many of ours as it stands for."""

    def __init__(self, replay: Replay) -> None:
        self.replay, self._raises, self._picked_up = replay, 0, False
        self._declaration: list[str] = []
        """Calls that wait for the discards, which the server may list after the game."""

    def make(self, who: str, move: str) -> None:
        replay = self.replay
        if not replay.game.over and who != str(replay.game.turn):
            raise ValueError(f"player {who:.5} makes the move {move:.20} out of turn")
        if replay["phase"] == PLAYING:
            replay.card(move)
        elif re.fullmatch("[0-9]{2,3}", move):
            self._bid(int(move))
        elif move in ("P", "Y"):
            replay.call("pass" if move == "P" else "hold")
        elif move == "S" and not self._picked_up:
            self._picked_up = True
            replay.call("pick up")
        else:
            self._declare(*move.split("."))

    def _bid(self, bid: int) -> None:
        """A jump stands for each raise up to it, with a hold after all but the last."""
        from ...games.skat import BIDS  # importing a game registers it, which needs the whole package

        if bid not in BIDS[self._raises + 1 :]:
            raise ValueError(f"{bid} is not a bid that could come next")
        for step in range(BIDS.index(bid) - self._raises):
            if step:
                self.replay.call("hold")
            self.replay.call("raise")
        self._raises = BIDS.index(bid)

    def _declare(self, *parts: str) -> None:
        replay, cards = self.replay, parts
        if not self._declaration:
            if not (game := re.fullmatch("([CDHSGN])([HOSZ]*)", parts[0])):
                raise ValueError(f"{parts[0]!r:.20} is not a game")
            level = next(name for letter, name in _ANNOUNCEMENTS.items() if letter in game[2])
            announces = game[1] == "N" or not self._picked_up or level != "plain"
            self._declaration = ["hand"] * (not self._picked_up) + [_GAMES[game[1]]] + [level] * announces
            cards = parts[1:]
        for card in cards[:2] if self._picked_up else ():  # any further cards are those of an ouvert
            replay.card(card)
        for call in self._declaration if replay["phase"] != DISCARDING else ():
            replay.call(call)
