"""Train the small policies that `expert` models strangers with, and write them to checkpoints/opponent-models/."""

import tempfile
from dataclasses import replace
from pathlib import Path

import tyro

import glt_env
import training

FOLDER = Path(__file__).parents[1] / "checkpoints" / "opponent-models"
SMALL = training.Config(width=64, seed=50, threads=1, eval_against=())
# A large entropy bonus spreads a policy over all the sensible cards, as the choices of different players are spread.
SELF_PLAY = replace(SMALL, games=1024, entropy=0.25, final_entropy=0.1)


def recipes(game: str, players: int, folder: Path, records: Path | None) -> dict[str, training.Config]:
    """By level. In most games a short run from scratch never learns to bid, so the novice imitates `heuristic`."""
    if game in ("glt", "greem"):
        levels = {
            "novice": replace(SELF_PLAY, width=48, steps=1_000_000),
            "skilled": replace(SELF_PLAY, width=96, steps=5_000_000),
        }
        if (game, players) == ("glt", 3):
            levels["strong"] = replace(SELF_PLAY, width=128, steps=25_000_000, entropy=0.2, final_entropy=0.08, seed=51)
        return levels
    novice = replace(SMALL, imitate=("heuristic",), steps=600_000)
    if records:
        return {"novice": novice, "skilled": replace(SMALL, imitate=(str(records),), steps=12_000_000)}
    return {"novice": novice, "skilled": replace(SELF_PLAY, init=str(folder / "novice"), steps=4_000_000)}


def main(game: str, /, num_players: int | None = None, records: Path | None = None) -> None:
    """Train each level for one table.

    Args:
        records: people's games for the skilled one to imitate, as the championships are in bridge.
    """
    players = glt_env.env(game, num_players=num_players).num_players
    with tempfile.TemporaryDirectory() as name:
        for level, config in recipes(game, players, Path(name), records).items():
            run = training.train(replace(config, game=game, num_players=players, out=str(Path(name) / level)))
            policy = glt_env.PolicyFile.load(run)
            weights = {key: array for key, array in policy.weights.items() if not key.startswith(("critic", "value"))}
            replace(policy, weights=weights).save(FOLDER / f"{game}-{players}p-{level}.safetensors")


if __name__ == "__main__":
    tyro.cli(main)
