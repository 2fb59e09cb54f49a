"""Write `ppo` at a greater width, for two and three players. The runs that made `ppo-v2` start from these files."""

from pathlib import Path

import torch

import glt_env
import training

WIDTH = 240


def main() -> None:
    Path("runs").mkdir(exist_ok=True)
    for players in (2, 3):
        torch.manual_seed(0)
        network = training.SuitNetwork.from_policy(glt_env.PolicyFile.shipped(num_players=players), width=WIDTH)
        training.save_policy(
            network, f"runs/glt-{players}p-wide.safetensors", glt_env.batch_env(1, num_players=players)
        )


if __name__ == "__main__":
    main()
