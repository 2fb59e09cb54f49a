"""What this machine offers, found without importing torch where that is possible."""

import ctypes
import os
import platform
import re
from typing import Any

MOST_DEFAULT_THREADS = 4


def rank() -> int:
    return int(os.environ.get("RANK", 0)) if ranks() > 1 else 0


def ranks() -> int:
    """How many processes torchrun started, on all machines."""
    return int(os.environ.get("WORLD_SIZE", 1)) if "MASTER_ADDR" in os.environ else 1


def settings(threads: int | None, precision: str, device: str, own_network: bool) -> dict[str, Any]:
    """These three settings with `auto` and None decided. No timing goes into that, so it is repeatable."""
    device = _device(device)
    if threads is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        threads = min(max(cores // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 1), MOST_DEFAULT_THREADS)
    if precision == "auto":
        precision = "bfloat16" if device == "cpu" and not own_network and _has_bfloat16() else "float32"
    return {"threads": threads, "precision": precision, "device": device}


def _has_bfloat16() -> bool:
    from llvmlite.binding import get_host_cpu_features

    try:
        return bool(get_host_cpu_features().get("avx512bf16"))
    except RuntimeError:
        return False


def _device(name: str) -> str:
    if name == "cpu":
        return name
    if not re.fullmatch(r"auto|mps|cuda(:\d+)?", name):
        raise ValueError(f"device must be cpu, cuda, cuda:N, mps or auto, not {name!r}")
    import torch

    present = ["cuda"] * torch.cuda.is_available() + ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    if name == "auto":
        return present[0]
    if name not in present + [f"cuda:{index}" for index in range(torch.cuda.device_count())]:
        raise ValueError(f"there is no device {name} here; torch finds {', '.join(present)}")
    return name


def keep_freed_memory() -> None:
    """glibc hands large blocks back to the system, and every step would then fault its tensors in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 2**28)
        mallopt(mmap_threshold, 2**25)
