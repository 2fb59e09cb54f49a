"""Getting a rank ready for the loop."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace

import glt_env

from ..algorithms.imitation import recorded_hands
from ..algorithms.lifetime import lent_to_a_run
from ..config.settings import Config
from ..parallel import hardware
from ..parallel.ranks import Ranks
from ..parallel.workers import WorkerGroup
from ..terminal import warn
from .method import BRANCH_OFF, Method
from .saves import Counters, Save
from .trainer import Trainer


@contextmanager
def set_up(config: Config, method: Method, save: Save, ranks: Ranks) -> Iterator[tuple[Trainer, Counters]]:
    """A trainer on each rank, all of them in the state of the main rank's save."""
    opponents = method.opponents(config, ranks.rank)
    counters = Counters(**ranks.share(asdict(_on_this_machine(save.counters, config, method, opponents, ranks))))
    if config.precision == "bfloat16" and config.device == "cpu" and not hardware.has_bfloat16():
        warn(
            f"the processor of rank {ranks.rank} has no bfloat16 instructions, so this run is several times slower than"
            """ in float32. To change, set precision = "float32", in a stopped run's config.toml too."""
        )
    hardware.keep_freed_memory()
    threads = config.threads or 1
    local = 1 if counters.one_worker or config.device != "cpu" else threads  # a GPU has threads of its own
    with (
        hardware.using(config.device),
        WorkerGroup(ranks, local, threads // local) as workers,
        lent_to_a_run(method.algorithm),
    ):
        trainer = Trainer(config, method, opponents, workers, is_new=ranks.is_main and not save.arrays)
        if save.arrays:
            trainer.load_state(save.arrays)
        trainer.share_state()
        yield trainer, counters.checked_against(config)


def _on_this_machine(
    counters: Counters, config: Config, method: Method, opponents: dict[str, glt_env.Agent], ranks: Ranks
) -> Counters:
    """Note what an exact resume depends on besides the config, and see whether it has changed since the last save."""
    sources = [*opponents.values(), method.anchor(config), recorded_hands(config)]
    checksums = ",".join(filter(None, (getattr(source, "sha256", None) for source in sources))) or None
    if counters.update and counters.ranks != ranks.size:
        warn("the number of ranks has changed since the last save, so this resume is not exact")
    if counters.opponent_sha256 not in (None, checksums):
        raise ValueError(
            "an opponent's policy file has changed since the last save, or the anchor or the records have. Restore it."
            f" {BRANCH_OFF}"
        )
    thread_safe = method.thread_safe and all(agent.thread_safe for agent in opponents.values())
    one_worker = counters.one_worker or not thread_safe
    code = counters.code or method.code
    return replace(counters, code=code, ranks=ranks.size, opponent_sha256=checksums, one_worker=one_worker)
