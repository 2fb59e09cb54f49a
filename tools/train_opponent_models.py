"""Train the small policies that `expert` models strangers with, and write them to checkpoints/opponent-models/."""

import tempfile
from dataclasses import replace
from pathlib import Path

import glt_env
import training

FOLDER = Path(__file__).parents[1] / "checkpoints" / "opponent-models"
TABLES = (("glt", 3), ("glt", 2), ("glt", 4), ("glt", 5), ("greem", 4), ("greem", 3))
LEVELS = {"novice": (48, 1_000_000), "skilled": (96, 5_000_000)}
"""Each one's width and steps."""
# A large entropy bonus spreads a policy over all the sensible cards, as the choices of different players are spread.
SETTINGS = training.Config(games=1024, entropy=0.25, final_entropy=0.1, seed=50, threads=1, eval_against=())


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    for game, players in TABLES:
        for level, (width, steps) in LEVELS.items():
            with tempfile.TemporaryDirectory() as folder:
                config = replace(SETTINGS, game=game, num_players=players, width=width, steps=steps, out=folder)
                policy = glt_env.PolicyFile.load(training.train(config))
            weights = {
                name: array for name, array in policy.weights.items() if not name.startswith(("critic", "value"))
            }
            replace(policy, weights=weights).save(FOLDER / f"{game}-{players}p-{level}.safetensors")


if __name__ == "__main__":
    main()
