"""sentence-transformers on whichever of its CPU back ends and batch sizes is fastest here.

python -m benchmarks.peers.sentences FOLDER

It gets our cleaning of texts, our limit on tokens, and each distinct text once.
"""

import json
import logging
import random
import sys
import time
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from sentence_transformers import SentenceTransformer, export_dynamic_quantized_onnx_model

from benchmarks.results import print_lap
from benchmarks.usage import metered
from models.settings import EncoderSettings
from models.text.normalize import normalize

SETTINGS = EncoderSettings()
TRIAL_TEXTS, CALIBRATION_TEXTS = 2000, 300
BATCH_SIZES = (32, 64)
BACK_ENDS = {
    "torch fp32": ("torch", {}),
    "torch bf16": ("torch", {"dtype": torch.bfloat16}),
    "ONNX Runtime fp32": ("onnx", {"file_name": "onnx/model.onnx"}),
    "ONNX Runtime int8": ("onnx", {"file_name": "onnx/model_qint8_avx512_vnni.onnx"}),
    "OpenVINO": ("openvino", {"file_name": "openvino/openvino_model.xml"}),
    "OpenVINO int8": ("openvino", {"file_name": "openvino/openvino_model_int8.xml"}),
}


def embed(model: SentenceTransformer, texts: Sequence[str], batch_size: int) -> np.ndarray:
    wordings = [normalize(text) for text in texts]
    rows = {words: row for row, words in enumerate(dict.fromkeys(wordings))}
    vectors = model.encode(list(rows), batch_size=batch_size, normalize_embeddings=True)
    if "" in rows:
        vectors[rows[""]] = 0
    return vectors[[rows[words] for words in wordings]]


def _export(folder: Path, calibration: list[str]) -> None:
    """OpenVINO's models come from the ONNX one, since its tracing needs an older torch."""
    import nncf
    import openvino

    model = SentenceTransformer(SETTINGS.name, device="cpu", backend="onnx")
    model.save(str(folder))
    export_dynamic_quantized_onnx_model(model, "avx512_vnni", str(folder))
    graph = openvino.convert_model(folder / "onnx" / "model.onnx")
    openvino.save_model(graph, folder / "openvino" / "openvino_model.xml", compress_to_fp16=False)
    tokens = nncf.Dataset([dict(model.tokenizer([t], return_tensors="np")) for t in calibration])
    graph = nncf.quantize(graph, tokens, model_type=nncf.ModelType.TRANSFORMER)
    openvino.save_model(
        graph, folder / "openvino" / "openvino_model_int8.xml", compress_to_fp16=False
    )


def _load(name: str, exports: Path) -> SentenceTransformer:
    backend, options = BACK_ENDS[name]
    source = SETTINGS.name if backend == "torch" else str(exports)
    model = SentenceTransformer(source, device="cpu", backend=backend, model_kwargs=dict(options))
    model.max_seq_length = SETTINGS.max_tokens
    model.encode(["Loading is not timed"] * 64)
    return model


def _try_all(exports: Path, texts: list[str]) -> list[tuple[float, str, int]]:
    """Texts per second, back end and batch size."""
    sample = random.Random(0).sample(texts, min(TRIAL_TEXTS, len(texts)))
    _export(exports, [normalize(text) for text in sample[:CALIBRATION_TEXTS]])
    trials = []
    for name in BACK_ENDS:
        model = _load(name, exports)
        for size in BATCH_SIZES:
            started = time.monotonic()
            embed(model, sample, size)
            trials.append((len(sample) / (time.monotonic() - started), name, size))
    return trials


def main(folder: Path) -> None:
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    parts = json.loads((folder / "texts.json").read_text())
    texts, exports, tried = (
        parts["sources"] + parts["replies"],
        folder / "exports",
        folder / "trials",
    )
    if not tried.exists():
        tried.write_text(json.dumps(_try_all(exports, texts)))
    trials = sorted(json.loads(tried.read_text()))
    _, name, size = trials[-1]
    model = _load(name, exports)
    with metered() as usage:
        vectors = embed(model, texts, size)
    np.save(folder / "peer.npy", vectors)
    speeds = {name: speed for speed, name, _ in trials}
    print_lap(len(texts), usage, back_end=name, batch_size=size, trials=speeds)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
