"""What this machine offers, found without importing torch where that is possible."""

import ctypes
import os
import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager


def has_bfloat16() -> bool:
    """Whether the processor has bfloat16 instructions."""
    from llvmlite.binding import get_host_cpu_features

    try:
        return any(get_host_cpu_features().get(name) for name in ("avx512bf16", "amx-bf16", "bf16"))
    except RuntimeError:
        return False


def available_device(name: str) -> str:
    """The device that a setting names, with `auto` decided; or a ValueError if it is not here."""
    if name == "cpu":
        return name
    if not re.fullmatch(r"auto|mps|cuda(:\d+)?", name):
        raise ValueError(f"device must be cpu, cuda, cuda:N, mps or auto, not {name!r}")
    import torch

    found = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    present = [device for device, is_here in found.items() if is_here]
    if name == "auto":
        return present[0]
    if name not in present + [f"cuda:{index}" for index in range(torch.cuda.device_count())]:
        raise ValueError(f"there is no device {name} here; torch finds {', '.join(present)}")
    return name


def own_device(name: str) -> str:
    """The device for this process. Under torchrun, `cuda` gives each rank on a machine its own GPU."""
    if name != "cuda" or "LOCAL_RANK" not in os.environ:
        return available_device(name)
    import torch

    available_device(name)
    return f"cuda:{int(os.environ['LOCAL_RANK']) % torch.cuda.device_count()}"


@contextmanager
def using(name: str) -> Iterator[None]:
    """Make this process's GPU the current one, or every rank would also take memory on the first."""
    device = own_device(name)
    if not device.startswith("cuda:"):
        yield
        return
    import torch

    previous = torch.cuda.current_device()
    torch.cuda.set_device(device)
    try:
        yield
    finally:
        torch.cuda.set_device(previous)


def keep_freed_memory() -> None:
    """glibc hands large blocks back to the system, and every step would then fault its tensors in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 2**28)
        mallopt(mmap_threshold, 2**25)
