"""sb3-contrib's MaskablePPO on the Gymnasium environment. Needs: pip install sb3-contrib"""

from typing import Any

import gymnasium
import tyro
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

import glt_env


def make_env() -> gymnasium.Env[Any, Any]:
    return gymnasium.make("GoodLittleTricks-v0", num_hands=1, opponent="random")


class Player:
    """The evaluator takes any object with `act(observation)` or, faster, `act_batch`."""

    def __init__(self, model: MaskablePPO) -> None:
        self.model = model

    def act_batch(self, observations: Any, masks: Any) -> Any:
        batch = {"observation": observations, "action_mask": masks}
        return self.model.predict(batch, action_masks=masks, deterministic=True)[0]


def main(steps: int = 100_000, games: int = 2000, seed: int = 0) -> None:
    """Train against random players, then play the untrained network.

    Args:
        steps: the learner's moves to train on.
        games: one-hand games to score it on, each from every seat.
    """
    envs = VecNormalize(make_vec_env(make_env, n_envs=32, seed=seed), norm_obs=False)  # rewards run to 27 points
    # One seed gives both models the same first weights.
    untrained, trained = (
        MaskablePPO(
            "MultiInputPolicy",
            envs,
            learning_rate=1e-3,
            n_steps=64,
            batch_size=256,
            n_epochs=3,
            gae_lambda=0.8,
            seed=seed,
        )
        for _ in range(2)
    )
    trained.learn(steps)
    print(glt_env.evaluate(Player(trained), against=Player(untrained), games=games, seed=seed, num_hands=1))


if __name__ == "__main__":
    tyro.cli(main)
