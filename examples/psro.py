"""Policy-space response oracles (Lanctot et al., 2017, arXiv:1711.00832), with exact best responses and payoffs."""

from typing import Any

import numpy as np
import tyro
from numpy.typing import NDArray
from scipy.optimize import linprog

import glt_env

GAME: dict[str, Any] = {"num_players": 2, "suits": (2, 3, 4)}
EXPLORATION = 1e-3
"""The share of uniform play in the mixture that is answered, so that a response is sensible off its path too."""


def payoff(first: glt_env.AgentLike, second: glt_env.AgentLike) -> float:
    """The first agent's margin against the second, as the mean over both seats."""
    return (glt_env.exact_margins([first, second], **GAME)[0] + glt_env.exact_margins([second, first], **GAME)[1]) / 2


def meta_solver(payoffs: NDArray[np.float64]) -> NDArray[np.float64]:
    """An equilibrium of a symmetric zero-sum game: weights against which no member makes more than zero."""
    zeros, ones = np.zeros(len(payoffs)), np.ones((1, len(payoffs)))
    return np.asarray(linprog(zeros, A_ub=payoffs, b_ub=zeros, A_eq=ones, b_eq=[1]).x)


def main(target: float = 0.01, rounds: int = 20) -> None:
    """Grow a population until its equilibrium mixture is close to unexploitable.

    Args:
        target: stop once NashConv is below this.
        rounds: the most best responses to add.
    """
    population: list[glt_env.AgentLike] = ["random"]
    payoffs = np.zeros((1, 1))
    for _ in range(rounds + 1):
        weights = meta_solver(payoffs)
        distance = glt_env.nash_conv(glt_env.mixture(population, weights, **GAME), **GAME).nash_conv
        print(f"Population of {len(population)}: NashConv {distance:.4f}")
        if distance < target:
            break
        weights[0] += EXPLORATION
        reply = glt_env.best_response(glt_env.mixture(population, weights, **GAME), **GAME)
        results = np.array([payoff(reply, member) for member in population])
        payoffs = np.block([[payoffs, -results[:, None]], [results, 0]])
        population.append(reply)


if __name__ == "__main__":
    tyro.cli(main)
