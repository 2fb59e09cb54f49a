"""Learn where the unseen cards lie, and measure what that adds to `pimc` against the same opponents."""

from typing import Any

import numpy as np
import torch
import tyro
from numpy.typing import NDArray
from scipy.stats import ttest_rel
from torch import nn

import glt_env


def train_beliefs(game: str, opponent: str, steps: int) -> nn.Module:
    """From an observation to a logit for each [seat or nobody, card], learned from the opponent's self-play."""
    env = glt_env.batch_env(512, game, num_hands=1)
    holders, cards = env.num_players + 1, len(env.card_names)
    step, agent = env.reset(seed=glt_env.derive_seed(0, "beliefs")), glt_env.make_agent(opponent, env)
    network = nn.Sequential(
        nn.Linear(step.observation.shape[1], 256),
        nn.ReLU(),
        nn.Linear(256, holders * cards),
        nn.Unflatten(1, (holders, cards)),
    )
    optimiser = torch.optim.Adam(network.parameters(), lr=2e-3)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, steps)
    for _ in range(steps):
        # The games drift apart, so that a batch has every stage of a hand.
        step = env.step(agent.act_batch(step.observation, step.action_mask), active=torch.rand(len(env)).numpy() < 0.8)
        state = torch.from_numpy(env.state())
        others = state[:, env.state_fields["other_hands"].slice].unflatten(1, (-1, cards))
        holder = torch.where(others.any(dim=1) == 1, others.argmax(dim=1) + 1, holders - 1)
        losses = nn.functional.cross_entropy(
            network(torch.from_numpy(step.observation).float()), holder, reduction="none"
        )
        optimiser.zero_grad()
        (losses * state[:, env.state_fields["unseen"].slice]).mean().backward()
        optimiser.step()
        schedule.step()
    return network


def main(game: str = "skat", opponent: str = "heuristic", steps: int = 4000, games: int = 1000) -> None:
    torch.manual_seed(0)
    network = train_beliefs(game, opponent, steps)

    @torch.no_grad()
    def beliefs(observation: dict[str, Any]) -> NDArray[np.float32]:
        logits = network(torch.tensor(observation["observation"][None]).float())
        return np.asarray(logits[0].softmax(dim=0) + 1e-4)  # no world is quite ruled out

    env = glt_env.env(game, num_hands=1)
    others = [opponent] * (env.num_players - 1)
    searchers = glt_env.make_agent("pimc", env, beliefs=beliefs), "pimc"
    informed, plain = (glt_env.match([agent, *others], games, **env.options).margins[:, 0] for agent in searchers)
    low, high = ttest_rel(informed, plain).confidence_interval()  # both played the same deals
    print(f"Against {opponent}, pimc's margin is {plain.mean():+.2f} a hand, and {informed.mean():+.2f} with beliefs.")
    print(f"They add {(informed - plain).mean():+.2f} (95%: {low:+.2f} to {high:+.2f}).")


if __name__ == "__main__":
    tyro.cli(main)
