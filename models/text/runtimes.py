"""The two ways to run a transformer on a padded batch of token ids."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from numpy.typing import NDArray

from models.text.files import EncoderFiles

Vectors = NDArray[np.float32]
Tokens = NDArray[np.int64]
Runtime = Callable[[Tokens, Tokens], Vectors]

# `models.text.transformer` takes seconds to import, and a prepared CPU encoder never needs it.


def int8_runtime(files: EncoderFiles) -> Runtime:
    def export(path: Path) -> None:
        from models.text.transformer import export_int8

        export_int8(files.name, path)

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    # Spinning threads would take the cores that the broker and the agents need.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(files.get("int8.onnx", export), options)
    return lambda ids, mask: np.asarray(session.run(None, {"ids": ids, "mask": mask})[0])


def torch_runtime(name: str, device: torch.device, dtype: torch.dtype) -> Runtime:
    from models.text.transformer import Transformer

    model = Transformer(name).to(device, dtype)

    @torch.inference_mode()
    def run(ids: Tokens, mask: Tokens) -> Vectors:
        vectors = model(torch.from_numpy(ids).to(device), torch.from_numpy(mask).to(device))
        return np.asarray(vectors.cpu())

    return run
