"""The hardware, its measured bandwidth, and the versions of what runs on it."""

import importlib.metadata
import os
import platform
import re
from pathlib import Path

import torch

from bench.figures import Machine
from bench.timing import median_microseconds


def _bytes_per_second(target: torch.Tensor, source: torch.Tensor) -> float:
    time = median_microseconds([lambda: target.copy_(source, non_blocking=True)], steps=20)
    return float(1e6 * source.nbytes / time)


def copy_bytes_per_second() -> float:
    """Counts the bytes read and the bytes written."""
    source = torch.rand(1 << 29, device="cuda")
    return 2 * _bytes_per_second(torch.empty_like(source), source)


def upload_bytes_per_second() -> float:
    source = torch.ones(1 << 26, pin_memory=True)
    return _bytes_per_second(torch.empty_like(source, device="cuda"), source)


def _find(pattern: str, path: Path) -> str:
    match = re.search(pattern, path.read_text()) if path.exists() else None
    return match[1] if match else "unknown"


def _installed_version(package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return "absent"


def describe_machine() -> Machine:
    import sluice

    processor = _find(r"model name\s*: (.*)", Path("/proc/cpuinfo"))
    machine = Machine(
        gpu=torch.cuda.get_device_name(),
        cpu=f"{processor}, {os.cpu_count()} cores",
        versions={
            "Sluice": sluice.__version__,
            "driver": _find(r"\s(\d+\.\d+[.\d]*)\s", Path("/proc/driver/nvidia/version")),
            "CUDA": str(torch.version.cuda),
            "Python": platform.python_version(),
            **{
                name: _installed_version(name) for name in ("torch", "torchvision", "triton", "jax")
            },
        },
        copy_bytes_per_second=copy_bytes_per_second(),
        upload_bytes_per_second=upload_bytes_per_second(),
    )
    torch.cuda.empty_cache()
    return machine
