import numpy as np
import pytest

import glt_env
from tests.tables import table_id

SHIPPED = [{"game": "glt", "num_players": players} for players in (2, 3, 4, 5)]
SHIPPED += [{"game": "greem", "num_players": players} for players in (3, 4)]
shipped_tables = pytest.mark.parametrize("options", SHIPPED, ids=table_id)

QUICK_SPECS = ["random", "heuristic", "pimc:worlds=2", "ismcts:simulations=8", "ppo", "expert:worlds=2"]


def first_legal(observation):
    return observation["action_mask"].argmax()


def first_observation(**options):
    env = glt_env.env(**options)
    env.reset(seed=0)
    return env, env.last()[0]


def positions(games, **options):
    """The observations and masks of every move of some random hands, in order of play."""
    batch = glt_env.batch_env(games, num_hands=1, autoreset=False, **options)
    agent, steps = glt_env.make_agent("random", batch, seed=0), [batch.reset(seed=0)]
    for _ in range(batch.steps_per_hand - 1):
        steps.append(batch.step(agent.act_batch(steps[-1].observation, steps[-1].action_mask)))
    return np.concatenate([step.observation for step in steps]), np.concatenate([step.action_mask for step in steps])


def one_by_one(agent, observations, masks):
    return [agent.act({"observation": row, "action_mask": mask}) for row, mask in zip(observations, masks, strict=True)]


class Uniform(glt_env.Policy):
    def logits(self, observations, masks):
        return np.zeros(masks.shape)
