"""Double-dummy tricks that an agent loses in people's own positions: `python -m benchmarks.tricks_lost AGENT PATH`."""

import time
from pathlib import Path

import numpy as np
import tyro
from scipy.stats import bootstrap

import glt_env


def main(agent: str, path: Path, /, boards: int = 300, seed: int = 0) -> None:
    """Ask the agent at each choice of a card, until the claim, and then go on with the card that was really played.

    Args:
        path: a file of records, or a folder of them.
        boards: how many to draw from those that have their play. Each is another deal.
    """
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    records = [record for file in files for record in glt_env.load_records(file) if record.finished]
    env = glt_env.env(**records[0].options)
    player, lost, seconds, deals = glt_env.make_agent(agent, env, seed=seed), [], [], set()
    for index in np.random.default_rng(seed).permutation(len(records)):
        record = records[index]
        if str(record.deals) in deals or min(record.moves) >= len(env.card_names):
            continue
        deals.add(str(record.deals))
        env.reset(options={"deals": record.deals, "dealer": record.dealer, "hand": record.first_hand})
        lost.append(np.zeros(2))
        for move in record.moves:
            seen = env.last()[0]
            if move < len(env.card_names) and seen["action_mask"].sum() > 1:
                tricks, began = glt_env.double_dummy(env), time.thread_time()
                lost[-1] += np.nanmax(tricks) - tricks[[player.act(seen), move]]
                seconds.append(time.thread_time() - began)
            env.step(move)
        if len(lost) == boards:
            break
    ours, theirs = np.transpose(lost)
    low, high = bootstrap((ours, theirs), lambda one, other: one.sum() / other.sum(), paired=True).confidence_interval
    print(
        f"On {len(lost)} boards, {agent} loses {ours.mean():.2f} tricks a board, and the players {theirs.mean():.2f}."
    )
    print(f"That is {ours.sum() / theirs.sum():.2f} times as many (95%: {low:.2f} to {high:.2f}).")
    print(f"It takes {np.mean(seconds):.3f} s for each of {len(seconds):,} choices.")


if __name__ == "__main__":
    tyro.cli(main, prog="python -m benchmarks.tricks_lost")
