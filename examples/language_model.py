"""Seat a language model at the table, through any function from a prompt to a reply.

python examples/language_model.py                 # a stand-in that needs no model
python examples/language_model.py COMMAND ...     # a program that reads a prompt and prints a reply
"""

import subprocess
import sys
from collections.abc import Callable
from typing import Any

import glt_env

Ask = Callable[[str], str]
TRIES = 3


def choose_card(ask: Ask, env: glt_env.Env, observation: dict[str, Any]) -> int:
    """Ask until a reply ends in a legal card, telling the model what was wrong with each that does not."""
    legal = observation["action_mask"].nonzero()[0].tolist()
    if len(legal) == 1:
        return int(legal[0])
    prompt = (
        f"{env.rules_text()}\n\n{env.describe(observation)}\n\nEnd your reply with your card, on a line of its own."
    )
    for _ in range(TRIES):
        reply = ask(prompt)
        try:
            card = env.parse_card(reply.strip().rpartition("\n")[2])
        except ValueError as error:
            problem = str(error)
        else:
            if card in legal:
                return card
            problem = f"{env.card_names[card]} is not one of the legal cards."
        prompt += f"\n\nYou replied: {reply}\n{problem} Try again."
    raise ValueError(f"the model named no legal card in {TRIES} tries; its last reply was {reply!r}")


def play(ask: Ask, seed: int = 0) -> float:
    """Play one hand as `player_0` against the heuristic, and return the model's margin in points."""
    env = glt_env.env(game="glt", num_players=3, num_hands=1)
    env.reset(seed=seed)
    bot, margin = glt_env.make_agent("heuristic", env, seed=seed), 0.0
    for agent in env.agent_iter():
        observation, reward, terminated, _, _ = env.last()
        margin += reward if agent == "player_0" else 0.0
        if terminated:
            env.step(None)
            continue
        card = choose_card(ask, env, observation) if agent == "player_0" else bot.act(observation)
        print(env.narrate(card, names=["The model", "heuristic", "heuristic"]))
        env.step(card)
    return margin


def stand_in(prompt: str) -> str:
    """Answers with the first legal card in the prompt."""
    return "I will keep it simple.\n" + prompt.partition("Legal cards: ")[2].split()[0]


def ask_program(prompt: str) -> str:
    return subprocess.run(sys.argv[1:], input=prompt, stdout=subprocess.PIPE, text=True, check=True).stdout


if __name__ == "__main__":
    print(f"The model's margin: {play(ask_program if sys.argv[1:] else stand_in):+g} points")
