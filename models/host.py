"""Where a model runs. None of this is stored with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch

from models.errors import ModelError
from models.settings import Backend, Device

CORES = torch.get_num_threads()


@dataclass(frozen=True)
class Host:
    cache: Path
    device: torch.device
    backend: Backend = "torch"


def pick_device(wanted: Device, backend: Backend = "torch") -> torch.device:
    """CUDA where it is present and the back end can use it, else the CPU."""
    usable = wanted != "cpu" and backend == "torch" and torch.cuda.is_available()
    if wanted == "cuda" and not usable:
        cause = "the DGL back end runs on the CPU only" if backend == "dgl" else "torch sees no GPU"
        raise ModelError(f"the device is set to cuda, but {cause}")
    return torch.device("cuda" if usable else "cpu")


@contextmanager
def on_one_thread() -> Iterator[None]:
    """For operations so small that waking a second thread costs more than it saves."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
