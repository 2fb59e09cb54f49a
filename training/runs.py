"""Starting and resuming runs. Nothing here imports torch until the run's folder exists."""

import dataclasses
import os
import shlex
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import glt_env

from . import machine
from .config import Config, checked, resolved
from .progress import Progress, Silence
from .run_folder import RunFolder
from .stopping import stop_requests

if TYPE_CHECKING:
    from torch import nn

NetworkFactory = Callable[["glt_env.BatchEnv"], "nn.Module"]


def train(config: Config, network: NetworkFactory | None = None, *, progress: bool = True) -> Path:
    """Start a run, train it to the end of its budget, and return its folder.

    Args:
        network: makes a torch module of your own from a batch environment. `docs/training.md` has its contract.
        progress: show progress on standard output.
    """
    if machine.rank():
        return _follow(network)
    config = resolved(config, own_network=network is not None)
    _require_extras(config)
    if network is not None:
        from .trainer import rehearse

        rehearse(config, network)
    return _lead(lambda: RunFolder.create(config), network, progress)


def resume(folder: str | os.PathLike[str], network: NetworkFactory | None = None, *, progress: bool = True) -> Path:
    """Continue a run from its last save, and return its folder. A finished run is left as it is."""
    if machine.rank():
        return _follow(network)
    run = RunFolder(folder)
    config = run.config()
    if (config.width is None) != (network is not None):
        needed = (
            "needs its network factory: use training.resume(folder, network)" if network is None else "takes no factory"
        )
        raise ValueError(f"the run in {run.path} {needed}")
    if run.saved()[0].finished:
        if progress:
            print(f"The run in {run.path} is finished already.")
        if machine.ranks() == 1:
            return run.path
    _require_extras(config)
    machine.settings(config.threads, config.precision, config.device, network is not None)
    return _lead(lambda: run, network, progress)


def load_policy(
    path: str | os.PathLike[str], network: NetworkFactory, *, sample: bool = False, seed: int | None = None
) -> "glt_env.Policy":
    """An agent from a policy that was trained with a network of your own. The file holds the weights alone."""
    from .policies import load_custom

    return load_custom(glt_env.PolicyFile.load(path), network, sample, seed)


def require_same(saved: Config, wanted: Config, folder: Path) -> None:
    """A run keeps the settings that it started with."""
    wanted = checked(wanted)
    undecided = {name: getattr(saved, name) for name in ("precision", "device") if getattr(wanted, name) == "auto"}
    for name, value in vars(dataclasses.replace(wanted, out=None, **undecided)).items():
        # A path that is gone by now was not made absolute.
        same = [value, os.path.abspath(value)] if name in ("init", "against") and value else [value]
        if value is not None and getattr(saved, name) not in same:
            raise ValueError(
                f"the run in {folder} has {name} = {getattr(saved, name)!r}, not {value!r}, and its settings cannot "
                "change. To go on with others, start a new run with --init."
            )


def _lead(open_folder: Callable[[], RunFolder], network: NetworkFactory | None, show: bool) -> Path:
    with stop_requests() as stop:
        stop.deferred = True
        folder = open_folder()
        try:
            with folder.locked():
                stop.deferred = False
                if stop:
                    stop.leave()
                from .trainer import lead

                lead(folder, network, Progress() if show else Silence(), stop)
        except BaseException:
            if not stop or stop.deferred:  # a signal during an import can surface as any error
                raise
        if stop:
            how = f"python -m training.selfplay --resume {shlex.quote(str(folder.path))}"
            if network is not None:
                how = f"training.resume({str(folder.path)!r}, network)"
            where = ", under torchrun" if machine.ranks() > 1 else ""
            print(f"Stopped. To continue{where}:\n  {how}", file=sys.stdout if show else sys.stderr, flush=True)
            stop.leave()
    return folder.path


def _follow(network: NetworkFactory | None) -> Path:
    """Every rank but the first gets the run's settings and state from the first, and touches no file."""
    with stop_requests() as stop:
        from .trainer import follow

        path = follow(network, stop)
        if stop:
            stop.leave()
    return path


def _require_extras(config: Config) -> None:
    if config.tensorboard and not find_spec("tensorboard"):
        raise ValueError('tensorboard is not installed. In your clone of glt-env, run: pip install ".[tensorboard]"')
