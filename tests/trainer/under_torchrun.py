"""The script that `test_ranks.py` launches: several runs in a row on two ranks, beside a caller's own group."""

import json
import os
from pathlib import Path
from unittest import mock

from torch import distributed

import training
from glt_env.engine.digest import digest
from tests.trainer.helpers import Noisy, small_flags, small_train, watch_deals
from tests.trainer.test_algorithm_parts import Everything
from tests.trainer.test_methods import kl_to_old
from training.cli import main as cli
from training.cli import train as command
from training.run.trainer import Trainer

RANK = int(os.environ["RANK"])
report = {"deals": [], "rows seen": []}
finish_update = Trainer.finish_update


def watched_update(trainer, *arguments):
    finish_update(trainer, *arguments)
    report["weights"] = [weight.flatten().tolist() for weight in trainer.policy_file().weights.values()]


def stop_at_three(row):
    report["rows seen"].append(row["update"])
    return row["update"] == 3


def bad_loss(batch, output):
    return {"x": output.values.mean() * (1 / 0 if RANK == 1 and batch.progress > 0.3 else 0)}


def bad_callback(row):
    return 1 / (row["update"] - 2) > 9


class Local(Everything):
    """It also keeps something of its own rank's games."""

    def start(self):
        super().start()
        self.sizes = []

    def targets(self, games):
        self.sizes.append(float(games.rewards.abs().mean()))
        return super().targets(games.replace(rewards=games.rewards + sum(self.sizes) * games.valid[..., None]))

    def after_update(self, metrics, progress):
        super().after_update(metrics, progress)
        report["parts"], report["sizes"] = digest([self.heads, self.temperature]), self.sizes


def error_of(folder, **hooks):
    try:
        small_train(folder, threads=1, rank_timeout=600, **hooks)
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def main():
    with (
        watch_deals(report["deals"]),
        mock.patch.object(Trainer, "finish_update", watched_update),
        mock.patch.object(command, "FINAL_HANDS", 60),
    ):
        cli.run("train", ["--out", "plain", *small_flags(threads=1)])

    distributed.init_process_group("gloo")
    # A caller's default group may be NCCL, which refuses CPU tensors.
    with mock.patch.multiple(distributed, all_reduce=None, broadcast=None, new_group=None):
        code = {"network": Noisy, "loss": kl_to_old, "algorithm": Local}
        settings = {"threads": 1, "opponents": {"self": 1, "past": 1, "random": 1}}
        small_train("straight", **code, **settings)
        small_train("stopped", **code, **settings, callback=stop_at_three)
        training.resume("stopped", **code, progress=False)

    report["loss"] = error_of("loss", loss=bad_loss)
    report["callback"] = error_of("callback", callback=bad_callback)
    report["taken"] = error_of("plain")
    distributed.barrier()  # the caller's group still works
    distributed.destroy_process_group()
    Path(f"rank{RANK}.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main()
