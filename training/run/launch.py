"""Starting and resuming runs. With the built-in method, nothing here imports torch until the run's folder exists."""

import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..config.agents import own_opponents, with_named_objects
from ..config.files import parse
from ..config.games import BUILT_IN_GAMES, GAME_SPECS, rollout_env
from ..config.resolving import require_runnable, resolved
from ..config.settings import AgentObject, Config
from ..interrupts import Interrupts
from ..networks.files import NetworkFactory
from ..parallel.ranks import AnotherRankStopped, Ranks, world_size
from ..terminal import say
from .folder import RunFolder
from .method import Callback, Method
from .saves import Save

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
            algorithm's loss, and logged. If it is a torch module, its weights learn.
        algorithm: an `Algorithm` of your own, or its class. `config.algorithm` then only chooses the defaults.
        callback: called on the main rank with each row of metrics. If it returns True, the run is saved and stops.
        progress: show progress on standard output.
    """
    with _joined() as (ranks, interrupts):
        config, agents = with_named_objects(config)
        if network is None and str(config.network).startswith("py:"):
            network = config.network
        method = Method.of(network, loss, algorithm, callback, agents)
        if not ranks.is_main:
            return _follow(method, ranks)
        if isinstance(network, str) and method.network is None:
            config = replace(config, network=network)
        config = resolved(config, agents, method.network is not None, algorithm is not None, loss is not None)
        method = _tried(config, method, is_new=True)
        return _lead(RunFolder.create(config, method.labels(config)), method, ranks, interrupts, progress)


def resume(
    folder: str | os.PathLike[str],
    network: NetworkFactory | str | None = None,
    *,
    loss: "Loss | None" = None,
    algorithm: "Algorithm | type[Algorithm] | None" = None,
    callback: Callback | None = None,
    agents: Sequence[AgentObject] = (),
    branch: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> Path:
    """Continue a run from its last save, and return its folder. A finished run is left as it is.

    A run's folder holds no code. So give the `network`, `loss` and `algorithm` that `train` was given. The resume is
    refused if their code, the game's rules or an opponent has changed since. The callback may differ.

    Args:
        agents: any agents that the config held as Python objects, in the order of `against`, `opponents` and
            `eval_against`.
        branch: a new folder. A copy of the run goes on there in spite of such changes, and the run stays as it is.
    """
    method = Method.of(network, loss, algorithm, callback, {str(i): agent for i, agent in enumerate(agents)})
    return continue_run(RunFolder(folder), method, network, progress, branch)


def continue_run(
    run: RunFolder,
    method: Method,
    network: NetworkFactory | str | None,
    progress: bool,
    branch: str | os.PathLike[str] | None = None,
    opponents_may_vary: bool = False,
) -> Path:
    with _joined() as (ranks, interrupts):
        if not ranks.is_main:
            return _follow(method, ranks)
        config = run.resumable_config()
        method = method.for_run(config, run.labels, f"the run in {run.path}")
        if method.network is None and network not in (None, config.network):
            raise ValueError(f"the run in {run.path} has the network {config.network}, not {network}")
        if run.finished and branch is not None:
            raise ValueError(f"the run in {run.path} is finished, so start a new run from it with --init, not a branch")
        if run.finished:
            if progress:
                say(f"The run in {run.path} is finished already.")
            ranks.share([str(run.path), None])
            return run.path
        if branch is not None:
            config = replace(config, out=os.fspath(branch), game_version=rollout_env(config).game_version)
        require_runnable(config)
        if branch is None:
            method.require_unchanged(config, run.labels, run.code, f"the run in {run.path}")
        method = _tried(config, method, False, opponents_may_vary or branch is not None)
        run = run if branch is None else run.branch(config, method.labels(config))
        return _lead(run, method, ranks, interrupts, progress)


@contextmanager
def _joined() -> Iterator[tuple[Ranks, Interrupts]]:
    """Join the other ranks, if torchrun started any. However this rank then leaves, none of them waits for it."""
    interrupts, ranks = Interrupts(), Ranks()
    with interrupts.catching(signal.SIGTERM):
        try:
            if world_size() > 1:
                from ..parallel.gloo import GlooRanks

                ranks = GlooRanks()
            yield ranks, interrupts
        except BaseException as error:
            ranks.leave(error)
            if isinstance(error, AnotherRankStopped) or interrupts.received is not None:
                interrupts.leave()
            raise
        ranks.leave(None)


def _tried(config: Config, method: Method, is_new: bool, opponents_may_vary: bool = True) -> Method:
    if not method.has_own_code and not own_opponents(config, method.agents):
        return method
    from .trial import try_out

    return try_out(config, method, is_new, opponents_may_vary)


def _lead(folder: RunFolder, method: Method, ranks: Ranks, interrupts: Interrupts, show: bool) -> Path:
    """The main rank holds the folder, and sends the others the settings, or None if there is nothing left to do."""
    try:
        with folder.locked():
            save = folder.checked_save()
            ranks.share([str(folder.path), None if save.counters.finished else folder.config_text.decode()])
            from .loop import run_updates
            from .recorder import Recorder

            record = partial(Recorder, folder, interrupts, show)
            finished = save.counters.finished or run_updates(folder.config, method, save, ranks, record).finished
    except BaseException as error:
        # A signal during an import can surface as any error.
        if interrupts.received is None and not isinstance(error, KeyboardInterrupt | AnotherRankStopped):
            raise
        say(f"Stopped. {_how_to_continue(folder, method)}", None if show else sys.stderr)
        if interrupts.received is not None:
            interrupts.leave()
        raise
    if show and not finished:
        say(f"The callback stopped the run. {_how_to_continue(folder, method)}")
    return folder.path


def _follow(method: Method, ranks: Ranks) -> Path:
    """Any other rank touches no file of the run, and returns the main rank's folder once that is saved."""
    from .loop import run_updates

    path, config_text = ranks.share(["", ""])
    if config_text is not None:
        file = parse(config_text.encode())
        config = file.of_run()
        run_updates(config, method.for_run(config, file.labels, f"rank {ranks.rank}"), Save(), ranks, None)
    return Path(path)


def _how_to_continue(folder: RunFolder, method: Method) -> str:
    where = ", under torchrun" if world_size() > 1 else ""
    needed = [name for name in ("network", "loss", "algorithm") if getattr(method, name) is not None]
    needed += ["agents"] if method.agents else []
    game = str(folder.config.game)
    flags_will_do = needed == (["network"] if method.network_spec else []) and game in (*BUILT_IN_GAMES, *GAME_SPECS)
    if not flags_will_do:
        arguments = "".join(f", {name}=..." for name in needed)
        return f"To continue{where}:\n  training.resume({str(folder.path)!r}{arguments})"
    words = ["python", "-m", "training.selfplay", "--resume", str(folder.path)]
    words += ["--network", method.network_spec] if method.network_spec else []
    words += ["--game", GAME_SPECS[game]] if game in GAME_SPECS else []
    return f"To continue{where}:\n  {subprocess.list2cmdline(words) if os.name == 'nt' else shlex.join(words)}"
