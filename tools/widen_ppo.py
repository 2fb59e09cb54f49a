"""Write `ppo` at a greater width, for some tables. The runs that made their `ppo-v2` start from these files."""

from pathlib import Path

import torch

import glt_env
import training

WIDTHS = {("glt", 2): 240, ("glt", 3): 240, ("hearts", 4): 192}


def main() -> None:
    Path("runs").mkdir(exist_ok=True)
    for (game, players), width in WIDTHS.items():
        torch.manual_seed(0)
        network = training.SuitNetwork.from_policy(
            glt_env.PolicyFile.shipped(game=game, num_players=players), width=width
        )
        training.save_policy(network, f"runs/{game}-{players}p-wide.safetensors", glt_env.batch_env(1, game, players))


if __name__ == "__main__":
    main()
