"""Starting and resuming runs. With the built-in method, nothing here imports torch until the run's folder exists."""

import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from ..config.agents import with_named_objects
from ..config.resolving import initial_policy, resolved
from ..config.settings import AgentObject, Config
from ..networks.files import NetworkFactory
from ..parallel.hardware import available_device
from ..parallel.ranks import AnotherRankStopped, Ranks, world_size
from .folder import RunFolder
from .lock import locked
from .method import Callback, Method
from .reporter import say
from .signals import StopSignals

if TYPE_CHECKING:
    from ..algorithms.algorithm import Algorithm
    from ..algorithms.objective import Loss


def train(
    config: Config,
    network: NetworkFactory | str | None = None,
    *,
    loss: "Loss | None" = None,
    algorithm: "Algorithm | type[Algorithm] | None" = None,
    callback: Callback | None = None,
    progress: bool = True,
) -> Path:
    """Start a run, train it to the end of its budget, and return its folder.

    Under torchrun, every rank calls this with the same arguments.

    Args:
        config: the run's settings.
        network: a network of your own, as a class or a function that makes a torch module from a batch environment,
            or as "py:module:name". The module has `forward(observations)` and `value(states)`.
        loss: a function of a `Batch` and an `Output` that returns extra loss terms by name. Each is added to the
            algorithm's loss, and logged.
        algorithm: an `Algorithm` of your own, or its class. `config.algorithm` then only chooses the defaults.
        callback: called on the main rank with each row of metrics. If it returns True, the run is saved and stops.
        progress: show progress on standard output.
    """
    with _joined() as (ranks, signals):
        config, agents = with_named_objects(config)
        method = Method.of(network, loss, algorithm, callback, agents)
        if not ranks.is_main:
            return _run_as_other(method, ranks)
        config = resolved(config, agents, method.network is not None, algorithm is not None)
        if network is None and config.init is not None:
            method = replace(method, kind=initial_policy(config).architecture["kind"])
        labels, thread_safe = method.labels(config), True
        _require_extras(config)
        if method.has_own_code:
            from .trial import try_out

            parameters, thread_safe = try_out(config, method, from_init=True)
            labels |= {"parameters": str(parameters)} if method.network else {}
        return _run_as_main(RunFolder.create(config, labels), method, thread_safe, ranks, signals, progress)


def resume(
    folder: str | os.PathLike[str],
    network: NetworkFactory | str | None = None,
    *,
    loss: "Loss | None" = None,
    algorithm: "Algorithm | type[Algorithm] | None" = None,
    callback: Callback | None = None,
    agents: Sequence[AgentObject] = (),
    progress: bool = True,
) -> Path:
    """Continue a run from its last save, and return its folder. A finished run is left as it is.

    A run's folder holds no code. So give the `network`, `loss` and `algorithm` that `train` was given, or the resume is
    refused. The callback may differ.

    Args:
        agents: any agents that the config held as Python objects, in the order of `against`, `opponents` and
            `eval_against`.
    """
    with _joined() as (ranks, signals):
        method = Method.of(
            network, loss, algorithm, callback, {str(place): agent for place, agent in enumerate(agents)}
        )
        if not ranks.is_main:
            return _run_as_other(method, ranks)
        run = RunFolder(folder)
        config, thread_safe = run.resumable_config(), True
        method = method.for_run(config, run.labels, f"the run in {run.path}")
        if run.finished:
            if progress:
                say(f"The run in {run.path} is finished already.")
            if ranks.size == 1:
                return run.path
        _require_extras(config)
        available_device(config.device)
        if method.has_own_code:
            from .trial import try_out

            thread_safe = try_out(config, method, from_init=False).thread_safe
        return _run_as_main(run, method, thread_safe, ranks, signals, progress)


@contextmanager
def _joined() -> Iterator[tuple[Ranks, StopSignals]]:
    """Join the other ranks, if torchrun started any. However this rank then leaves, none of them waits for it."""
    signals, ranks = StopSignals(), Ranks()
    with signals.catching(signal.SIGTERM):
        try:
            if world_size() > 1:
                from ..parallel.gloo import GlooRanks

                ranks = GlooRanks()
            yield ranks, signals
        except BaseException as error:
            ranks.leave(error)
            if isinstance(error, AnotherRankStopped):
                signals.leave()
            raise
        ranks.leave(None)


def _run_as_main(
    folder: RunFolder, method: Method, thread_safe: bool, ranks: Ranks, signals: StopSignals, show: bool
) -> Path:
    try:
        with locked(folder.path):
            save = folder.checked_save()
            if not thread_safe:
                save = save._replace(counters=replace(save.counters, one_worker=True))
            from .session import run_main_rank

            counters = run_main_rank(folder, save, method, ranks, signals, show)
    except BaseException as error:
        # A signal during an import can surface as any error.
        if signals.received is None and not isinstance(error, KeyboardInterrupt | AnotherRankStopped):
            raise
        say(f"Stopped. {_how_to_continue(folder, method)}", None if show else sys.stderr)
        if signals.received is not None:
            signals.leave()
        raise
    if show and not counters.finished:
        say(f"The callback stopped the run. {_how_to_continue(folder, method)}")
    return folder.path


def _run_as_other(method: Method, ranks: Ranks) -> Path:
    from .session import run_other_rank

    return run_other_rank(method, ranks)


def _how_to_continue(folder: RunFolder, method: Method) -> str:
    where = ", under torchrun" if world_size() > 1 else ""
    needed = [name for name in ("network", "loss", "algorithm") if getattr(method, name) is not None]
    needed += ["agents"] if method.agents else []
    if needed and not (needed == ["network"] and method.network_spec):
        arguments = "".join(f", {name}=..." for name in needed)
        return f"To continue{where}:\n  training.resume({str(folder.path)!r}{arguments})"
    words = ["python", "-m", "training.selfplay", "--resume", str(folder.path)]
    words += ["--network", method.network_spec] if method.network_spec else []
    return f"To continue{where}:\n  {subprocess.list2cmdline(words) if os.name == 'nt' else shlex.join(words)}"


def _require_extras(config: Config) -> None:
    if config.tensorboard and not find_spec("tensorboard"):
        raise ValueError('tensorboard is not installed. In your clone of glt-env, run: pip install ".[tensorboard]"')
