"""Files of records as a few bytes for each hand. The kernels make the observations again whenever they are needed."""

import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import glt_env
from glt_env.envs.base import table_of
from glt_env.records.files import each_record
from glt_env.records.record import positions_of

KEPT_ASIDE, MOST_KEPT_ASIDE = 50, 1000
"""One deal in this many, and at most that many hands."""


class RecordedHands:
    """The finished hands in some files, which must all be of the environment's game."""

    def __init__(self, files: Sequence[Path], env: glt_env.BatchEnv) -> None:
        table = table_of(env)
        fields = [("deal", np.int8, (table.setup.cards,)), ("dealer", np.int8), ("number", np.int16)]
        kind = np.dtype([*fields, ("rewards", np.float32, (env.num_players,)), ("group", np.uint32)])
        facts, moves, starts = bytearray(), bytearray(), [0]
        for file in files:
            for index, record in enumerate(each_record(file)):
                if {name: record.options.get(name) for name in table.identity} != table.identity:
                    raise ValueError(f"record {index} of {file} is not of {table}. Imitate one game at a time.")
                for hand, (own_moves, rewards) in enumerate(_hands(record, env.reward)):
                    deal, dealer = record.deals[hand], ((record.dealer or 0) + hand) % env.num_players
                    entry = deal, dealer, record.first_hand + hand, rewards, _group(deal, table.setup.hand_size)
                    facts += np.array([entry], kind).tobytes()
                    moves += bytes(own_moves)
                    starts.append(len(moves))
        self.facts, self.moves, self.starts = (
            np.frombuffer(facts, kind),
            np.frombuffer(moves, np.int8),
            np.array(starts),
        )
        """Hand i has the `moves` from `starts[i]` up to `starts[i + 1]`."""
        self.sha256 = hashlib.sha256(facts + moves).hexdigest()

        groups = np.unique(self.facts["group"])
        if len(groups) < 2:
            raise ValueError(f"imitation needs finished hands of two deals or more, and the records have {len(groups)}")
        most = MOST_KEPT_ASIDE * len(groups) // len(self.facts)
        is_aside = self.facts["group"] < groups[max(min(len(groups) // KEPT_ASIDE, most), 1)]
        self.kept_aside, self.to_learn = np.flatnonzero(is_aside), np.flatnonzero(~is_aside)


def _hands(record: glt_env.GameRecord, reward: str) -> list[tuple[Sequence[int], Sequence[float]]]:
    """Each finished hand's moves, and what it paid each player."""
    is_single = record.options["num_hands"] == 1
    positions = positions_of(
        record if record.options["reward"] == reward else replace(record, options={**record.options, "reward": reward})
    )
    ends = [len(record.moves) - 1] * record.finished if is_single else positions.hand_ends
    firsts = [0, *(end + 1 for end in ends)]
    return [(record.moves[first : end + 1], positions.rewards[end]) for first, end in zip(firsts, ends, strict=False)]


def _group(deal: Sequence[int], hand_size: int) -> int:
    """The same for a deal at any table, and however its hands are sorted or seated."""
    hands = sorted(sorted(deal[start : start + hand_size]) for start in range(0, len(deal), hand_size))
    return zlib.crc32(b"".join(map(bytes, hands)))
