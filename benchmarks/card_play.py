"""How an agent's games look to a card player: `python -m benchmarks.card_play`."""

import numpy as np
import tyro
from numpy.typing import NDArray

import glt_env

Integers = NDArray[np.int64]


def main(agent: str = "ppo", games: tuple[str, ...] = ("hearts", "oh_hell", "spades"), hands: int = 10_000) -> None:
    """Print how often the moon is shot, and a contract or a nil made, with the agent in every seat."""
    for game in games:
        env = glt_env.batch_env(hands, game=game, num_hands=1, autoreset=False)
        player = glt_env.make_agent(agent, env, seed=1)
        step = env.reset(seed=1, options=[{"hand": number % 4} for number in range(hands)])
        scores = np.zeros((hands, env.num_players))
        while not step.done.all():
            playing, actions = ~step.done, np.zeros(hands, np.int64)
            actions[playing] = player.act_batch(step.observation[playing], step.action_mask[playing])
            step = env.step(actions)
            scores += step.hand_scores
        print(f"{game}: the mean score is {scores.mean():.2f}")
        if game == "hearts":
            show("the moon is shot", scores.sum(axis=1) > 26)
            continue
        bids, tricks = (by_seat(env, step, name) for name in ("bids", "tricks_won"))
        bids, tricks = bids.argmax(axis=2), tricks.sum(axis=2)  # one-hot, and in unary
        print(f"  the bids add up to {bids.sum(axis=1).mean():.2f} of {tricks[0].sum()} tricks")
        if game == "oh_hell":
            show("a bid is made exactly", bids == tricks)
            continue
        show("a contract is made", (tricks[:, :2] + tricks[:, 2:]) >= (bids[:, :2] + bids[:, 2:]))
        show("a bid is nil", bids == 0)
        show("a nil is made", tricks[bids == 0] == 0)


def by_seat(env: glt_env.BatchEnv, step: glt_env.Step, name: str) -> Integers:
    """[hands, seats, entries], from the last observation of each hand."""
    field = env.observation_fields[name]
    return step.observation[:, field.slice].reshape(-1, *field.shape).astype(np.int64)


def show(event: str, happened: NDArray[np.bool_]) -> None:
    print(f"  {event} in {happened.sum():,} of {happened.size:,} cases ({happened.sum() / max(happened.size, 1):.1%})")


if __name__ == "__main__":
    tyro.cli(main)
