"""Every text of a dump to a vector: our two encoders beside sentence-transformers.

Each side is a process that reads `texts.json` in a folder, and writes its vectors there:

    python -m benchmarks.text FOLDER table|full
"""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from benchmarks.peers import peer
from benchmarks.results import Lap, compare, lap_of, print_lap
from benchmarks.usage import metered
from models.settings import EncoderSettings, ReplyTier
from models.text.encoder import TextEncoder
from pipeline.dumps.dump import Dump
from pipeline.processes import collect_garbage_rarely
from pipeline.settings import load_settings

TIERS: dict[str, ReplyTier] = {"text": "table", "text-full": "full"}


def race(dump: Dump, keys: Sequence[str], rounds: int) -> Iterator[tuple[str, dict[str, Any]]]:
    cascades = {root: dump.cascades[root] for root in dump.corpus().truth}
    sources = [cascade.nodes[root].text for root, cascade in cascades.items()]
    replies = [
        [node.text for node in cascade.nodes.values() if node.text and node.id != root]
        for root, cascade in cascades.items()
    ]
    with TemporaryDirectory() as name:
        folder = Path(name)
        texts = {"sources": sources, "replies": [text for some in replies for text in some]}
        (folder / "texts.json").write_text(json.dumps(texts))
        commands = {TIERS[key]: [sys.executable, "-m", __name__, name, TIERS[key]] for key in keys}
        laps: dict[str, list[Lap]] = {side: [] for side in (*commands, "peer")}
        for side, command in [*commands.items(), ("peer", peer("sentences", name))] * rounds:
            laps[side].append(lap_of(command))
        sizes = [len(some) for some in replies]
        scores = {side: _macro_f1(dump, np.load(folder / f"{side}.npy"), sizes) for side in laps}
    for key in keys:
        macro_f1 = {"ours": scores[TIERS[key]], "peer": scores["peer"]}
        yield key, compare(laps[TIERS[key]], laps["peer"], data=dump.name, macro_f1=macro_f1)


def _macro_f1(dump: Dump, vectors: np.ndarray, sizes: list[int]) -> float:
    """In %, of a linear head on the source and the mean reply, with each event left out in turn.

    It has no seed, whose noise would be larger than the difference between two encoders.
    """
    sources, *replies = np.split(np.float32(vectors), np.cumsum([len(sizes), *sizes[:-1]]))
    features = np.hstack([sources, [some.sum(axis=0) / max(len(some), 1) for some in replies]])
    truth = dump.corpus().truth
    labels, events = list(truth.values()), [dump.events[root] for root in truth]
    head = LogisticRegression(max_iter=1000)
    predicted = cross_val_predict(head, features, labels, groups=events, cv=LeaveOneGroupOut())
    return 100 * float(f1_score(labels, predicted, average="macro"))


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
