"""The two ways to run a transformer on texts' token ids."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from models.host import CORES
from models.text.batches import Batch, Runtime, Vectors, in_batches
from models.text.files import EncoderFiles

# On a CPU, a batch stays in the core's own cache. A GPU needs a large one to be kept busy.
TOKENS_PER_BATCH = {"cpu": 512, "cuda": 32_768}
# Without cuDNN's, which builds a plan for each new shape, and a stream's shapes seldom repeat.
ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]

# `models.text.transformer` takes seconds to import, and a prepared CPU encoder never needs it.


def int8_runtime(files: EncoderFiles) -> Runtime:
    """Each core runs batches of its own, which is faster than sharing out each operation."""

    def export(path: Path) -> None:
        from models.text.transformer import export_int8

        export_int8(files.name, path)

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(files.get("int8.onnx", export), options)
    cores = ThreadPoolExecutor(CORES)

    def run_one(batch: Batch) -> Vectors:
        return np.asarray(session.run(None, {"ids": batch.ids, "mask": batch.mask})[0])

    def run(batches: Iterable[Batch]) -> Vectors:
        return np.concatenate(list(cores.map(run_one, batches)))

    return in_batches(run, TOKENS_PER_BATCH["cpu"])


def torch_runtime(name: str, device: torch.device, dtype: torch.dtype) -> Runtime:
    """Nothing is copied back until the end, so the next batch is made while a GPU works."""
    from models.text.transformer import Transformer

    model = Transformer(name).to(device, dtype)

    @torch.inference_mode()
    @sdpa_kernel(ATTENTION)
    def run(batches: Iterable[Batch]) -> Vectors:
        vectors = [
            model(*(torch.from_numpy(part).to(device) for part in batch)) for batch in batches
        ]
        return np.asarray(torch.cat(vectors).cpu())

    return in_batches(run, TOKENS_PER_BATCH[device.type])
