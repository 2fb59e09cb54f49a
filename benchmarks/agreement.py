"""How often an agent chooses as the players in some records did: `python -m benchmarks.agreement AGENT PATH`."""

from pathlib import Path

import numpy as np
import tyro

import glt_env


def main(agent: str, path: Path, /) -> None:
    """Count the turns with more than one legal action, in a file of records or a folder of them."""
    records = [
        record
        for file in (sorted(path.iterdir()) if path.is_dir() else [path])
        for record in glt_env.load_records(file)
    ]
    env = glt_env.batch_env(1, **records[0].options)
    player, theirs, ours = glt_env.make_agent(agent, env, seed=0), [], []
    for batch in glt_env.records_to_batches(record for record in records if record.finished):
        choices = batch["masks"].sum(axis=1) > 1
        theirs.append(batch["actions"][choices])
        ours.append(player.act_batch(batch["observations"][choices], batch["masks"][choices]))
    made, agrees = np.concatenate(theirs), np.concatenate(theirs) == np.concatenate(ours)
    is_a_call = made >= len(env.card_names)
    is_a_pass = np.array(env.action_names)[made] == "pass"
    for kind, chosen in {
        "calls": is_a_call,
        "calls other than a pass": is_a_call & ~is_a_pass,
        "cards": ~is_a_call,
    }.items():
        print(f"{agrees[chosen].mean():.1%} of {chosen.sum():,} {kind}")


if __name__ == "__main__":
    tyro.cli(main, prog="python -m benchmarks.agreement")
