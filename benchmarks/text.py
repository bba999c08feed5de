"""Every text of a dump to a vector: our two encoders beside sentence-transformers.

Each side is a process that reads `texts.json` in a folder, and writes its vectors there:

    python -m benchmarks.text FOLDER table|full
"""

import json
import logging
import sys
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from benchmarks.peers import peer
from benchmarks.results import Lap, compare, lap_of, print_lap
from benchmarks.text_quality import Recording, texts_of, under_linear_head, under_served_model
from benchmarks.usage import metered
from models.settings import EncoderSettings, ReplyTier
from models.text.encoder import TextEncoder
from pipeline.dumps.dump import Dump
from pipeline.processes import collect_garbage_rarely
from pipeline.settings import load_settings

log = logging.getLogger(__name__)

TIERS: dict[str, ReplyTier] = {"text": "table", "text-full": "full"}


def race(
    dump: Dump, keys: Sequence[str], rounds: int, seeds: int
) -> Iterator[tuple[str, dict[str, Any]]]:
    """With `seeds`, the served model is also trained and tested on each side's vectors."""
    corpus = dump.corpus()
    threads = [texts_of(corpus, root) for root in corpus.truth]
    sources = [source for source, _ in threads]
    replies = [text for _, some in threads for text in some]
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "texts.json").write_text(json.dumps({"sources": sources, "replies": replies}))
        commands = {TIERS[key]: [sys.executable, "-m", __name__, name, TIERS[key]] for key in keys}
        laps: dict[str, list[Lap]] = {side: [] for side in (*commands, "peer")}
        for side, command in [*commands.items(), ("peer", peer("sentences", name))] * rounds:
            laps[side].append(lap_of(command))
        vectors = {side: _recording(folder / f"{side}.npy", sources, replies) for side in laps}
    linear = {side: under_linear_head(corpus, vectors[side]) for side in laps}
    served: dict[str, list[float]] = {side: [] for side in laps}
    for seed, side in product(range(seeds), laps):
        served[side].append(under_served_model(corpus, vectors[side], seed))
        log.info("Macro-F1 on the %s vectors, seed %d: %.2f", side, seed, served[side][-1])
    for key in keys:
        sides = {"ours": TIERS[key], "peer": "peer"}
        macro_f1 = {
            measure: {name: scores[side] for name, side in sides.items()}
            for measure, scores in (("linear", linear), ("served", served))
        }
        yield key, compare(laps[TIERS[key]], laps["peer"], data=dump.name, macro_f1=macro_f1)


def _recording(path: Path, sources: list[str], replies: list[str]) -> Recording:
    vectors = np.load(path)
    return Recording(
        dict(zip(sources, vectors[: len(sources)], strict=True)),
        dict(zip(replies, vectors[len(sources) :], strict=True)),
        vectors.shape[1],
    )


def embed_all(folder: Path, tier: ReplyTier) -> None:
    collect_garbage_rarely()
    texts = json.loads((folder / "texts.json").read_text())
    encoder = TextEncoder(EncoderSettings(replies=tier), load_settings().cache, torch.device("cpu"))
    encoder.replies(["Loading is not timed"])
    with metered() as usage:
        vectors = np.vstack([encoder.sources(texts["sources"]), encoder.replies(texts["replies"])])
    np.save(folder / f"{tier}.npy", vectors)
    print_lap(len(vectors), usage)


if __name__ == "__main__":
    embed_all(Path(sys.argv[1]), "full" if sys.argv[2] == "full" else "table")
