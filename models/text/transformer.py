"""The Hugging Face model itself, and its export to ONNX."""

import logging
import warnings
from pathlib import Path

import onnx
import torch
import transformers
from torch import Tensor, nn

from models.errors import ModelError
from models.text.quantize import quantize_per_token


class Transformer(nn.Module):
    """Token ids [texts, tokens] to the mean of their last hidden states [texts, dimension]."""

    def __init__(self, name: str, attention: str | None = None) -> None:
        super().__init__()
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            self.model = transformers.AutoModel.from_pretrained(
                name, use_safetensors=True, attn_implementation=attention, dtype=torch.float32
            )
        except (OSError, ValueError) as error:
            raise ModelError(
                f"cannot load the encoder {name!r}; it must be a Hugging Face name or folder with "
                f"safetensors weights: {str(error).splitlines()[0]}"
            ) from error
        self.eval()

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        states: Tensor = self.model(input_ids=ids, attention_mask=mask).last_hidden_state.float()
        return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)


def export_tokenizer(name: str, path: Path) -> None:
    Transformer(name).tokenizer.backend_tokenizer.save(str(path))


def export_int8(name: str, path: Path) -> None:
    ids = torch.full((2, 7), 5)
    mask = torch.ones_like(ids)
    mask[1, 4:] = 0
    any_shape = dict.fromkeys((0, 1), torch.export.Dim.DYNAMIC)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            Transformer(name, attention="eager"),
            (ids, mask),
            input_names=["ids", "mask"],
            dynamic_shapes=(any_shape, any_shape),
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    quantize_per_token(model.graph)
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    onnx.save(model, path)
