"""Device names, and the indices that stand for them in the native module."""

import re

from . import _native
from ._errors import InvalidArgumentError

CPU = -1


def cuda_device_count() -> int:
    """Return the number of GPUs: 0 without a driver, and in a build without CUDA."""
    return _native.cuda_device_count()


def device_name(device: str) -> str:
    """Return "CPU" for "cpu", and the GPU's product name for "cuda" or "cuda:N"."""
    return _native.device_name(parse_device(device))


def empty_cache(device: str = "cuda") -> None:
    """Give back the memory that Warpkey keeps on a device for later calls, so that other processes can have it."""
    _native.empty_cache(parse_device(device))


def parse_device(device: str) -> int:
    name = str(device)  # Lets a torch.device pass.
    if name == "cpu":
        return CPU
    if gpu := re.fullmatch(r"cuda(?::([0-9]{1,4}))?", name):
        return int(gpu[1] or 0)
    raise InvalidArgumentError(f"device must be 'cpu', 'cuda' or 'cuda:N', not {device!r}")


def format_device(index: int) -> str:
    return "cpu" if index == CPU else f"cuda:{index}"
