"""Tune two settings with Optuna, and prune the trials that fall behind. It needs `pip install optuna`."""

import tempfile
from collections.abc import Mapping
from functools import partial
from typing import Any

import optuna
import tyro

import training


def objective(trial: optuna.Trial, steps: int) -> float:
    """The NashConv that a short run reaches on a nine-card deck. Lower is better."""

    def report(metrics: Mapping[str, Any]) -> None:
        if metrics["nash_conv"] is not None:  # it is not measured after every update
            trial.report(metrics["nash_conv"], metrics["update"])
            if trial.should_prune():
                raise optuna.TrialPruned

    with tempfile.TemporaryDirectory() as folder:
        config = training.Config(
            suits=(2, 3, 4),
            steps=steps,
            games=512,
            learning_rate=trial.suggest_float("learning_rate", 0.003, 0.1, log=True),
            entropy=trial.suggest_float("entropy", 0.01, 0.5, log=True),
            eval_against=(),
            out=folder,
        )
        run = training.train(config, callback=report, progress=False)
        return float(training.Run(run).metrics()[-1]["nash_conv"])


def main(trials: int = 10, steps: int = 300_000) -> None:
    pruner = optuna.pruners.MedianPruner(n_startup_trials=2, n_warmup_steps=8)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0), pruner=pruner)
    study.optimize(partial(objective, steps=steps), trials)
    pruned = study.get_trials(states=[optuna.trial.TrialState.PRUNED])
    print(f"Best NashConv: {study.best_value:.3f}, with {study.best_params}. Pruned {len(pruned)} of {trials} trials.")


if __name__ == "__main__":
    tyro.cli(main)
