"""Checks and times the CUDA path: cascades to verdicts, with bert-base on every post.

    python -m benchmarks.gpu [--device cpu --encoder NAME --cascades N]

Of Rumorline it needs only `models/`. The peer runs where its libraries are installed.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import platformdirs
import torch
from transformers import AutoConfig, AutoTokenizer

from benchmarks.peers import LIBRARIES, peer
from benchmarks.results import Lap, compare, lap_of, not_measured, record
from benchmarks.synthetic import make_corpus
from benchmarks.usage import Usage, metered
from models.card import CARD, WEIGHTS, ModelCard, decode_card
from models.cascade import CascadeView
from models.corpus import views_with_opinions
from models.detector import Detector
from models.host import Host
from models.judge import judge_all
from models.settings import EncoderSettings, ModelSettings
from models.storage import files_of, load_detector
from models.text.encoder import TextEncoder
from models.text.runtimes import torch_runtime
from models.training import train_detector

ENCODER = "google-bert/bert-base-uncased"
CASCADES, TRAINING_CASCADES, CHECKED_CASCADES = 6400, 96, 32
TOLERANCE = 0.02
CACHE = platformdirs.user_cache_path("rumorline")
CPU = torch.device("cpu")


def race(device: torch.device, encoder: str = ENCODER, cascades: int = CASCADES) -> dict[str, Any]:
    host, settings = Host(CACHE, device), ModelSettings(EncoderSettings(encoder, "full"))
    text_encoder = TextEncoder(settings.encoder, CACHE, device)
    detector = train_detector(make_corpus(TRAINING_CASCADES, 0), settings, text_encoder, host)
    views = make_views(cascades)
    with TemporaryDirectory() as name:
        folder, card = Path(name), ModelCard("bench", detector.classes, settings, [])
        for file, content in files_of(detector, card).items():
            (folder / file).write_bytes(content)
        in_fp32 = torch_runtime(encoder, CPU, torch.float32)
        exact = load_model(folder, CPU, TextEncoder(settings.encoder, CACHE, CPU, runtime=in_fp32))
        checked = views[:CHECKED_CASCADES]
        gap = _checked_gap("fp32 on the CPU", judge(detector, checked), judge(exact, checked))

        ours, usage = timed(lambda some: judge(detector, some), views, text_encoder.forget)
        notes = {"gap_to_fp32": gap, **_arithmetic(settings.encoder, views, usage.seconds, device)}
        posts = sum(view.posts for view in views)
        lap = Lap(posts / usage.seconds, usage.cpu_seconds, usage.peak_bytes, notes)
        if not LIBRARIES.exists():
            return not_measured("the peers are not installed") | {"ours": asdict(lap)}
        their_lap = lap_of(peer("geometric", folder, device, cascades))
        gap = _checked_gap("the peer", ours, np.array(json.loads((folder / "peer").read_text())))
    card_name = torch.cuda.get_device_name(device) if device.type == "cuda" else "no GPU"
    return compare([lap], [their_lap], device=card_name, gap_to_peer=gap)


def make_views(cascades: int) -> list[CascadeView]:
    corpus = make_corpus(cascades, seed=1)
    return views_with_opinions(corpus.cascades, corpus.labels)


def load_model(folder: Path, device: torch.device, encoder: TextEncoder) -> Detector:
    return load_detector(
        read_card(folder), (folder / WEIGHTS).read_bytes(), Host(CACHE, device), encoder
    )


def read_card(folder: Path) -> ModelCard:
    return decode_card((folder / CARD).read_bytes(), folder.name)


def judge(detector: Detector, views: Sequence[CascadeView]) -> np.ndarray:
    """[cascades, classes]. No reply is singled out, since the peer cannot do that."""
    judgements = judge_all(detector, detector.read_all(views, explain=False))
    return np.array([list(judgement.probabilities.values()) for judgement in judgements])


def timed(
    work: Callable[[Sequence[CascadeView]], np.ndarray],
    views: Sequence[CascadeView],
    forget: Callable[[], None] = lambda: None,
) -> tuple[np.ndarray, Usage]:
    """After a warm-up, of which no text's vector is kept."""
    work(views[: len(views) // 10 + 1])
    forget()
    with metered() as usage:
        return work(views), usage


def _checked_gap(other: str, ours: np.ndarray, theirs: np.ndarray) -> float:
    gap = float(np.abs(ours - theirs).max(axis=1).mean())
    if not gap <= TOLERANCE:
        sys.exit(f"Probabilities differ from those of {other} by {gap:.3f} on average")
    return gap


def _arithmetic(
    settings: EncoderSettings, views: Sequence[CascadeView], seconds: float, device: torch.device
) -> dict[str, float]:
    """The transformer's products with its weights, padding left out, against one large product."""
    config, tokenizer = (
        AutoConfig.from_pretrained(settings.name),
        AutoTokenizer.from_pretrained(settings.name),
    )
    texts = list({text for view in views for text in view.texts.values()})
    tokens = sum(
        map(len, tokenizer(texts, truncation=True, max_length=settings.max_tokens).input_ids)
    )
    per_layer = 4 * config.hidden_size**2 + 2 * config.hidden_size * config.intermediate_size
    reached = 2 * tokens * config.num_hidden_layers * per_layer / seconds
    return {"teraflops": reached / 1e12, "share_of_peak": reached / _peak(device)}


def _peak(device: torch.device) -> float:
    size, dtype = (8192, torch.float16) if device.type == "cuda" else (1024, torch.float32)
    matrix, times = torch.randn(size, size, dtype=dtype, device=device), []
    for _ in range(20):
        started = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        times.append(time.perf_counter() - started)
    return 2 * size**3 / min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--encoder", default=ENCODER)
    parser.add_argument("--cascades", type=int, default=CASCADES)
    options = parser.parse_args()
    if options.device == "cuda" and not torch.cuda.is_available():
        sys.exit("torch sees no GPU. `--device cpu` tries the same steps without one")
    result = race(torch.device(options.device), options.encoder, options.cascades)
    record("gpu" if options.device == "cuda" else "gpu-rehearsal", result)


if __name__ == "__main__":
    main()
