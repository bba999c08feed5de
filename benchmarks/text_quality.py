"""What an encoder's vectors are worth: macro-F1 in %, with each event left out in turn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from models.corpus import Corpus
from models.evaluation.protocol import Protocol, evaluate
from models.evaluation.task import Bench
from models.host import Host
from models.settings import ModelSettings
from models.text.encoder import Embeddings, TextEncoder
from pipeline.settings import load_settings


@dataclass(frozen=True)
class Recording:
    """Stands in for an encoder, with the vectors that one side of a race made."""

    of_sources: Mapping[str, np.ndarray]
    of_replies: Mapping[str, np.ndarray]
    dimension: int

    def sources(self, texts: Sequence[str]) -> Embeddings:
        return self._stack([self.of_sources[text] for text in texts])

    def replies(self, texts: Sequence[str]) -> Embeddings:
        return self._stack([self.of_replies[text] for text in texts])

    def covers(self, text: str) -> bool:
        return True

    def _stack(self, vectors: list[np.ndarray]) -> Embeddings:
        return np.array(vectors, np.float16).reshape(-1, self.dimension)


def texts_of(corpus: Corpus, root: str) -> tuple[str, list[str]]:
    """The source's, and the replies'."""
    nodes = corpus.cascades[root].nodes
    return nodes[root].text, [node.text for node in nodes.values() if node.text and node.id != root]


def under_linear_head(corpus: Corpus, vectors: Recording) -> float:
    """A logistic regression on the source and the mean reply."""
    features = []
    for source, replies in (texts_of(corpus, root) for root in corpus.truth):
        mean = np.float32(vectors.replies(replies)).sum(axis=0) / max(len(replies), 1)
        features.append(np.hstack([vectors.sources([source])[0], mean]))
    labels, events = list(corpus.truth.values()), [corpus.given_events[r] for r in corpus.truth]
    head = LogisticRegression(max_iter=1000)
    predicted = cross_val_predict(head, features, labels, groups=events, cv=LeaveOneGroupOut())
    return 100 * float(f1_score(labels, predicted, average="macro"))


def under_served_model(corpus: Corpus, vectors: Recording, seed: int) -> float:
    """As `rumorline evaluate --split events` does."""
    host = Host(load_settings().cache, torch.device("cpu"))
    bench = Bench(ModelSettings(seed=seed), cast(TextEncoder, vectors), host)
    evaluation, _ = evaluate(corpus, Protocol("fused", "events", seeds=1), bench)
    return 100 * evaluation.scores.macro_f1.value
