"""Where a model runs. None of this is stored with it."""

from dataclasses import dataclass
from pathlib import Path

import torch

from models.errors import ModelError
from models.settings import Backend, Device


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
