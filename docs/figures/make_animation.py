"""Draw one hand, card by card, as the README's animation."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tyro
from PIL import Image

import glt_env

GIF = Path(__file__).with_name("hand.gif")
CARD_MS, TRICK_MS, END_MS = 700, 1600, 4000
COLOURS = 128


@dataclass
class Options:
    """Draw one hand, card by card, as an animated GIF."""

    agents: tyro.conf.Positional[tuple[str, ...]] = ("ppo",)
    """One agent for all seats, or one for each."""
    game: str = "glt"
    num_players: int | None = None
    seed: int = 0
    out: Path = GIF


def play_hand(options: Options) -> tuple[list[Image.Image], list[int]]:
    """A picture of each position, and how long to show it."""
    env = glt_env.env(options.game, options.num_players, num_hands=1, render_mode="rgb_array")
    if len(options.agents) not in (1, env.num_players):
        raise ValueError(f"name one agent or {env.num_players}, not {len(options.agents)}")
    specs = options.agents * (env.num_players // len(options.agents))
    seeds = (glt_env.derive_seed(options.seed, "agent", seat) for seat in range(env.num_players))
    agents = {
        name: glt_env.make_agent(spec, env, next(seeds)) for name, spec in zip(env.possible_agents, specs, strict=True)
    }
    env.reset(seed=glt_env.derive_seed(options.seed, "deals"))
    frames = [Image.fromarray(np.asarray(env.render(names=specs)))]
    for _ in range(env.steps_per_hand):
        env.step(agents[env.agent_selection].act(env.observe(env.agent_selection)))
        frames.append(Image.fromarray(np.asarray(env.render(names=specs))))
    return frames, [CARD_MS if move % env.num_players else TRICK_MS for move in range(env.steps_per_hand)] + [END_MS]


def save_gif(frames: list[Image.Image], durations: list[int], out: Path) -> None:
    """With one palette and no dithering, each frame stores only what changed."""
    sample = Image.fromarray(np.vstack([np.asarray(frame) for frame in frames[::4]]))
    palette = sample.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=1)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    with glt_env.atomic_write(out) as file:
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)


if __name__ == "__main__":
    options = tyro.cli(Options)
    save_gif(*play_hand(options), options.out)
    print(f"Wrote {options.out} ({options.out.stat().st_size / 1000:.0f} kB).")
