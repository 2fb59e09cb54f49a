"""A playtest of every variant: train a policy for each, let it play itself, and measure the game.

`docs/playtest.md` reads the results. Run folders are kept, so a second call trains nothing again.
"""

import json
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import tyro
from matplotlib.figure import Figure
from numpy.typing import NDArray

import glt_env
import training

Array = NDArray[Any]
Figures = dict[str, Any]

GREEM = [
    {"game": "greem", "num_players": players, "reveal_trump": trump, "tie_rule": rule}
    for players, trump, rule in product((4, 3), (False, True), ("share", "longest_suit"))
]
GLT = [{"game": "glt", "num_players": players} for players in (2, 3, 4, 5)]
GAMES_AT_ONCE = 4096


@dataclass
class Options:
    """Playtest all eight GREEM variants, and Good Little Tricks at each table size."""

    out: Path = Path("runs/playtest")
    """The folder for the runs, playtest.json and playtest.png."""
    steps: int = 1_500_000
    """The training budget of each variant."""
    hands: int = 40_000
    """Hands of self-play for each variant. The skill matches get a tenth as many, from each seat."""
    seed: int = 0
    threads: int | None = None
    """For training."""
    quick: bool = False
    """Tiny budgets, to see that everything runs."""


def main(options: Options) -> None:
    if options.quick:
        options.steps, options.hands = 1, 300
    report: Figures = {"steps": options.steps, "hands": options.hands, "seed": options.seed, "variants": []}
    for table in GREEM + GLT:
        print(label(table), flush=True)
        policy = trained(table, options)
        report["variants"].append({"options": table, **measure(table, policy, options.hands, options.seed)})
    with glt_env.atomic_write(options.out / "playtest.json") as file:
        file.write(json.dumps(report, indent=1).encode() + b"\n")
    with glt_env.atomic_write(options.out / "playtest.png") as file:
        picture(report["variants"]).savefig(file, format="png", dpi=130)
    print(f"Wrote playtest.json and playtest.png in {options.out}")


def trained(table: Figures, options: Options) -> Path:
    """GREEM's policies play to win the hand, since its two tie rules pay points on different scales."""
    folder = options.out / "-".join(map(str, [*table.values(), options.steps, options.seed]))
    if folder.exists():
        return training.resume(folder, progress=False)
    games = 64 if options.quick else 768  # a short run learns more from many small updates
    reward = "win" if table["game"] == "greem" else "margin"
    settings: Figures = {**table, "reward": reward, "games": games, "minibatch_size": 2048, "learning_rate": 0.04}
    settings |= {"sample_share": 1, "gae_lambda": 0.9, "eval_against": ()}
    config = training.Config(steps=options.steps, seed=options.seed, threads=options.threads, out=folder, **settings)
    return training.train(config, progress=False)


def measure(table: Figures, policy: Path, hands: int, seed: int) -> Figures:
    games, is_greem = hands // glt_env.env(**table).num_hands, table["game"] == "greem"
    played = self_play(table, policy, games, seed)
    points = played["scores"] if is_greem else -played["scores"]
    players = points.shape[2]
    # The deal moves on each hand, so in hand h the first player to move is player h.
    by_order = np.stack([np.roll(points[:, hand], -hand, axis=1) for hand in range(points.shape[1])], axis=1)
    leads = (players * by_order - by_order.sum(axis=2, keepdims=True)) / (players - 1)
    hand_winners, game_winners = winners(by_order), winners(points.sum(axis=1))
    figures = {
        "seat_margin": [estimate(seat) for seat in leads.mean(axis=1).T],
        "seat_hand_win_rate": [estimate(seat) for seat in shares(hand_winners).mean(axis=1).T],
        "seat_game_win_rate": [estimate(seat) for seat in shares(game_winners).T],
        "hands_tied": estimate((hand_winners.sum(axis=2) > 1).mean(axis=1)),
        "games_tied": estimate(game_winners.sum(axis=1) > 1),
        "real_choices": estimate(played["choices"]),
    }
    for opponent in ("random", "heuristic"):
        lineup = [policy] + [opponent] * (players - 1)
        match = glt_env.match(lineup, games=games // 10, seed=seed, **table)
        figures[f"win_rate_vs_{opponent}"] = estimate(match.wins[:, 0])
        if is_greem:
            figures[f"win_rate_vs_{opponent}_when_suits_tie"] = estimate(match.wins[suits_tie(table, match.seeds), 0])
    if is_greem:
        return figures | greem_figures(table, played)
    return figures | glt_figures(played, "skilled") | glt_figures(self_play(table, "random", games, seed), "random")


def self_play(table: Figures, spec: Path | str, games: int, seed: int) -> dict[str, Array]:
    """One agent in every seat. Each array has a row for each game."""
    parts = []
    for start in range(0, games, GAMES_AT_ONCE):
        env = glt_env.batch_env(min(GAMES_AT_ONCE, games - start), autoreset=False, **table)
        agent = glt_env.make_agent(spec, env, seed=glt_env.derive_seed(seed, "playtest agent", start))
        seeds = np.uint64(glt_env.derive_seed(seed, "playtest", start)) + np.arange(len(env), dtype=np.uint64)
        step, scores, choices, suit_counts = env.reset(seed=seeds), [], [], []
        for move in range(env.num_hands * env.steps_per_hand + 1):
            if move % env.num_players == 0 and "scoring_lengths" in env.observation_fields:
                suit_counts.append(field(env, step.observation, "scoring_lengths").reshape(-1, 4, 13).sum(axis=2))
            if not step.done.all():
                choices.append(step.action_mask.sum(axis=1) > 1)
                step = env.step(agent.act_batch(step.observation, step.action_mask))
                scores += [step.hand_scores] * bool(step.hand_done.all())
        totals = field(env, step.observation, "totals")
        parts.append(
            {
                "scores": np.stack(scores, axis=1),
                "choices": np.mean(choices, axis=0),
                "totals": totals @ 2 ** np.arange(totals.shape[2]),
                "suit_counts": np.stack(suit_counts or [np.zeros(len(env))], axis=1),
            }
        )
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def greem_figures(table: Figures, played: dict[str, Array]) -> Figures:
    counts = played["suit_counts"]  # [games, tricks done, suits]
    rankings = np.sign(counts[..., None] - counts[..., None, :])
    changed = (rankings[:, 1:] != rankings[:, :-1]).any(axis=(2, 3))
    settled = (changed * np.arange(1, changed.shape[1] + 1)).max(axis=1)
    return {
        "suits_tie": estimate(any_equal(counts[:, -1])),
        "tricks": changed.shape[1],
        "ranking_settles_after_trick": estimate(settled),
        "last_card_changes_ranking": estimate(settled == changed.shape[1] - table["reveal_trump"]),
    }


def glt_figures(played: dict[str, Array], play: str) -> Figures:
    scores = played["scores"]
    if scores.shape[2] > 2:
        return {f"swept_{play}": estimate((scores.sum(axis=2) > 27).mean(axis=1))}
    return {
        f"swept_{play}": estimate((scores == 27).any(axis=2).mean(axis=1)),
        f"dummy_sweeps_{play}": estimate((scores == 27).all(axis=2).mean(axis=1)),
        f"dummy_points_{play}": estimate(played["totals"][:, 2] / scores.shape[1]),
        f"player_points_{play}": estimate(scores.mean(axis=(1, 2))),
    }


def suits_tie(table: Figures, seeds: Array) -> Array:
    env = glt_env.batch_env(len(seeds), **table)
    env.reset(seed=seeds)
    deck = sum(field(env, env.state(), name).sum(axis=1) for name in ("turned_up", "face_down"))
    return any_equal(np.reshape(deck, (-1, 4, 13)).sum(axis=2))


def field(env: glt_env.BatchEnv, arrays: Array, name: str) -> Array:
    where, shape = env.state_fields[name]
    return arrays[:, where].reshape(-1, *shape)


def any_equal(counts: Array) -> Array:
    return np.asarray((np.diff(np.sort(counts, axis=1), axis=1) == 0).any(axis=1))


def winners(points: Array) -> Array:
    twelfths = np.rint(points * 12)
    return np.asarray(twelfths == twelfths.max(axis=-1, keepdims=True))


def shares(winning: Array) -> Array:
    return np.asarray(winning / winning.sum(axis=-1, keepdims=True))


def estimate(samples: Array) -> dict[str, float]:
    """The mean over independent games, and the half-width of its 95% interval."""
    reach = 1.96 * samples.std(ddof=1) / len(samples) ** 0.5
    return {"mean": round(float(samples.mean()), 5), "ci": round(float(reach), 5)}


def label(table: Figures) -> str:
    if table["game"] == "glt":
        return f"Good Little Tricks, {table['num_players']} players"
    trump = "trump" if table["reveal_trump"] else "no trump"
    return f"GREEM, {table['num_players']} players, {trump}, {table['tie_rule'].replace('_', ' ')}"


def picture(variants: list[Figures]) -> Figure:
    figure = Figure(figsize=(12, 5.6), layout="constrained")
    seats, skill, ties = figure.subplots(1, 3, sharey=True, width_ratios=(3, 3, 2))
    panels = [
        (seats, "Hands won by each seat,\nless a fair share", [f"seat {seat + 1}" for seat in range(5)]),
        (skill, "Games won by the policy,\nless a fair share", ["among random players", "among heuristics"]),
        (ties, "Tied for first place", ["hands", "games"]),
    ]
    for row, variant in enumerate(variants):
        fair = 1 / variant["options"]["num_players"]
        series = [
            (variant["seat_hand_win_rate"], fair),
            ([variant["win_rate_vs_random"], variant["win_rate_vs_heuristic"]], fair),
            ([variant["hands_tied"], variant["games_tied"]], 0),
        ]
        for (axes, _, names), (estimates, base) in zip(panels, series, strict=True):
            for index, found in enumerate(estimates):
                style = {"fmt": "os^Dv"[index], "color": f"C{index}", "markersize": 4.5}
                height = row + 0.13 * (index - (len(estimates) - 1) / 2)
                name = names[index] if row == len(variants) - 1 else None
                axes.errorbar(100 * (found["mean"] - base), height, xerr=100 * found["ci"], label=name, **style)
    for axes, title, _ in panels:
        for row in range(0, len(variants), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="#f2f2f2", zorder=0)
        axes.axvline(0, color="#777777", linewidth=1)
        axes.set(title=title, xlabel="%, with 95% intervals")
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.tick_params(left=False)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.11), ncols=3, frameon=False, columnspacing=0.8)
    seats.set_yticks(range(len(variants)), [label(variant["options"]) for variant in variants])
    seats.set_ylim(len(variants) - 0.5, -0.5)
    return figure


if __name__ == "__main__":
    main(tyro.cli(Options))
