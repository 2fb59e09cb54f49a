"""Learn from a teacher: distil pimc's action values into the standard network.

The student plays in microseconds, and needs no torch once it is saved. The loss is that of Rusu et al. (2016), "Policy
Distillation", arXiv:1511.06295: the cross-entropy to a softmax of the teacher's values.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

import glt_env
import training

TEMPERATURE = 1.0  # in points: the student should play a card that is this much worse 1/e times as often
BATCH_SIZE = 256


def labelled_decisions(env: glt_env.BatchEnv, games: int, worlds: int, seed: int) -> dict[str, torch.Tensor]:
    """Positions from games between cheap players, each with the teacher's value for every legal card."""
    lineup = ["pimc:worlds=2"] * env.num_players  # noisy enough that each seating of a deal gives a different game
    records = glt_env.match(lineup, games=games, seed=seed, **env.options).records()
    arrays = glt_env.records_to_arrays(records, states=True)
    has_choice = arrays["masks"].sum(axis=1) > 1
    arrays = {name: array[has_choice] for name, array in arrays.items()}

    teacher = glt_env.make_agent("pimc", env, seed, worlds=worlds)
    assert isinstance(teacher, glt_env.SearchAgent)
    values = teacher.action_values(arrays["observations"], arrays["masks"])  # [decisions, cards], NaN if illegal
    arrays["values"] = np.nan_to_num(values, nan=-np.inf).astype(np.float32)
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def fit(network: training.SuitNetwork, data: dict[str, torch.Tensor], epochs: int) -> None:
    batches = [torch.randperm(len(data["masks"])).split(BATCH_SIZE) for _ in range(epochs)]
    optimiser = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, max_lr=4e-3, total_steps=sum(map(len, batches)))
    for epoch, rows_of_batches in enumerate(batches, 1):
        regrets = []
        for rows in rows_of_batches:
            batch = {name: tensor[rows] for name, tensor in data.items()}
            logits = network(batch["observations"].float()).masked_fill(batch["masks"] == 0, -1e9)
            policy_loss = functional.cross_entropy(logits, (batch["values"] / TEMPERATURE).softmax(dim=1))
            # The critic sees the hidden cards too. Its first column is the mover's.
            value_loss = functional.mse_loss(network.value(batch["states"].float())[:, 0], batch["returns"])
            optimiser.zero_grad()
            (policy_loss + 0.001 * value_loss).backward()
            optimiser.step()
            schedule.step()
            chosen = batch["values"].gather(1, logits.argmax(dim=1, keepdim=True))
            regrets.append((batch["values"].amax(dim=1, keepdim=True) - chosen).mean().item())
        print(f"epoch {epoch}: the student's card is {np.mean(regrets):.2f} points below the teacher's best")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    count = glt_env.parse_count
    parser.add_argument("--deals", type=count, default=2000, help="deals to learn from, each played from every seat")
    parser.add_argument("--worlds", type=count, default=32, help="redeals in each of the teacher's searches")
    parser.add_argument("--epochs", type=count, default=3, help="passes over the decisions")
    parser.add_argument("--games", type=count, default=1000, help="deals to score the teacher and the student on")
    parser.add_argument("--seed", type=int, default=0, help="fixes the deals, the searches and the first weights")
    parser.add_argument("--out", type=Path, default=Path("runs/distilled.safetensors"), help="the policy to write")
    flags = parser.parse_args()
    out = flags.out.expanduser()
    if out.suffix != ".safetensors":
        parser.error("--out must end in .safetensors")
    out.parent.mkdir(parents=True, exist_ok=True)

    torch.manual_seed(flags.seed)
    env = glt_env.batch_env(1, num_hands=1)
    data = labelled_decisions(env, flags.deals, flags.worlds, flags.seed)
    print(f"The teacher valued {len(data['masks']):,} decisions.")
    network = training.SuitNetwork(env, width=96, depth=2)
    fit(network, data, flags.epochs)
    training.save_policy(network, out, env)

    unseen = glt_env.derive_seed(flags.seed, "evaluation")
    for role, agent in [("The teacher", f"pimc:worlds={flags.worlds}"), (f"The student, {out},", out)]:
        print(f"{role} against the heuristic:")
        print(glt_env.evaluate(agent, against="heuristic", games=flags.games, seed=unseen, num_hands=1))


if __name__ == "__main__":
    main()
