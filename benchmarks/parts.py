"""The encoder's tiers and the GCN's back ends, side by side, in processor time.

    python -m benchmarks.parts DUMP

DGL is timed if it is installed.
"""

import os
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch

from models.fade.graph import build_graphs
from models.fade.network import Fade
from models.fade.propagation import PROPAGATORS
from models.host import Host
from models.settings import FadeSettings
from models.text.encoder import TextEncoder
from models.text.runtimes import torch_runtime
from pipeline.dumps import read_dump
from pipeline.dumps.dump import Dump
from pipeline.settings import load_settings

TEXTS = 800


def timed(work: Callable[..., object], *arguments: object) -> tuple[object, float]:
    started = time.process_time()
    return work(*arguments), time.process_time() - started


def compare_tiers(dump: Dump, encoder: TextEncoder, exact: TextEncoder) -> None:
    texts = [post.text for post in dump.posts if post.kind == "source" and post.text][:TEXTS]
    encoder.replies(["load the table"])
    reference = None
    tiers = {"torch fp32": exact.sources, "int8": encoder.sources, "table": encoder.replies}
    for name, embed in tiers.items():
        vectors, seconds = timed(embed, texts)
        reference = np.float64(vectors) if reference is None else reference
        cosine = (vectors * reference).sum(axis=1).mean()
        print(f"{name:<12}{len(texts) / seconds:>8,.0f} texts/s   cosine to fp32 {cosine:.3f}")


def compare_back_ends(dump: Dump, encoder: TextEncoder, host: Host) -> None:
    graphs = build_graphs([v for c in dump.cascades.values() if (v := c.view())], encoder)
    ages = [[graph] for graph in graphs]
    labels = np.arange(len(graphs)) % 4
    for backend in filter(find_spec, PROPAGATORS):
        fade = Fade(encoder.dimension, 4, FadeSettings(epochs=3), replace(host, backend=backend))
        fade.read(graphs)
        _, reading = timed(fade.read, graphs)
        _, fitting = timed(fade.fit, ages, labels, labels, np.random.default_rng(0))
        print(f"{backend:<12}inference {reading:.2f} s   training epoch {fitting / 3:.2f} s")


def main(path: Path) -> None:
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    torch.set_num_threads(1)
    settings, dump = load_settings(), read_dump(path)
    host, wanted = Host(settings.cache, torch.device("cpu")), settings.for_training().encoder
    in_fp32 = torch_runtime(wanted.name, host.device, torch.float32)
    encoder, exact = (
        TextEncoder(wanted, host.cache, host.device, runtime=r) for r in (None, in_fp32)
    )
    compare_tiers(dump, encoder, exact)
    torch.optim.Adam([torch.zeros(1, requires_grad=True)])  # Its first use imports a lot.
    compare_back_ends(dump, encoder, host)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
