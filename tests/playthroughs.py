"""Seeded games, with a checksum of all that the players are shown.

`python -m tests.playthroughs > tests/data/playthroughs-vN.json` records them for a release.
"""

import hashlib
import json

import numpy as np

import glt_env

TABLES = [{"game": "glt", "num_players": players} for players in (2, 3, 4, 5)]
TABLES += [{"game": "greem"}, {"game": "greem", "num_players": 3, "reveal_trump": True}]
TABLES += [{"game": "hearts"}, {"game": "hearts", "jack_of_diamonds": True, "pass_to": "across"}, {"game": "spades"}]
TABLES += [{"game": "oh_hell"}, {"game": "oh_hell", "num_players": 3, "hand_size": 2, "num_suits": 2, "num_ranks": 4}]
TABLES += [{"game": game} for game in ("euchre", "skat", "bridge")]
TABLES += [{"game": "spades", "play_to": 300, "num_hands": 6}]
GAMES = 20


def playthrough(options):
    """The first game's moves and scores, and a checksum of every view of every game."""
    batch = glt_env.batch_env(GAMES, autoreset=False, **options)
    step, checksum, moves, scores = batch.reset(seed=2026), hashlib.sha256(), [], []
    while not step.done.all():
        for array in (batch.state(), step.action_mask, step.rewards, *map(batch.observe, range(batch.num_players))):
            checksum.update(array.tobytes())
        wanted = (np.arange(GAMES) + 7 * len(moves)) % np.maximum(step.action_mask.sum(axis=1), 1)
        actions = (step.action_mask.cumsum(axis=1) > wanted[:, None]).argmax(axis=1)
        moves.append("" if step.done[0] else batch.action_names[actions[0]])
        step = batch.step(actions)
        scores += [step.hand_scores[0].round(6).tolist()] if step.hand_done[0] else []
    return {"options": options, "moves": ",".join(filter(None, moves)), "scores": scores, "views": checksum.hexdigest()}


if __name__ == "__main__":
    print("[\n" + ",\n".join(json.dumps(playthrough(options)) for options in TABLES) + "\n]")
