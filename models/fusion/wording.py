"""Two linear models of what is said: one reads the source, and one each reply."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from models.cascade import CascadeView
from models.fade.graph import Graph
from models.fusion.linear import fit_linear
from models.opinions import Floats
from models.tree import Positions

# Denial, a call for proof, and a question: stances that a mean of token vectors blurs.
_CUES = (
    re.compile(
        r"\b(fake|hoax|false|not true|debunk\w*|lies?|bullshit|bs"
        r"|satire|photoshop\w*|untrue|wrong)\b"
    ),
    re.compile(r"\b(source|confirm\w*|really|true|real|proof|evidence|rumou?r\w*)\b"),
    re.compile(r"\?"),
)
_CUE_VALUE = 0.5
# Replies are averaged as if there were this many more that said nothing.
_SILENT_REPLIES = 3
_REGULARIZATION = 2.0


@dataclass(frozen=True)
class Wording:
    source_mean: Floats
    source_weight: Floats
    reply_mean: Floats
    reply_weight: Floats

    def of_sources(self, graphs: Sequence[Graph]) -> Floats:
        """[cascades, classes]: logits against the prior. A source without text gives zeros."""
        vectors = _source_vectors(graphs)
        has_text = vectors.any(axis=1, keepdims=True)
        return np.asarray((vectors - self.source_mean) @ self.source_weight * has_text)

    def of_replies(self, view: CascadeView, graph: Graph) -> Floats:
        """[reply texts, classes]: each one's part of the logits. Having none says nothing."""
        return np.asarray(_shares(_reply_vectors(view, graph), self.reply_mean) @ self.reply_weight)


def fit_wording(
    views: Sequence[CascadeView],
    graphs: Sequence[Graph],
    labels: Positions,
    weights: Floats,
    classes: int,
) -> Wording:
    sources = _source_vectors(graphs)
    source_mean = np.average(sources, axis=0, weights=weights)
    source_weight, _ = fit_linear(sources - source_mean, labels, weights, classes, _REGULARIZATION)

    counts = np.array([len(graph.texts) - 1 for graph in graphs])
    sums = np.array([_reply_vectors(*pair).sum(axis=0) for pair in zip(views, graphs, strict=True)])
    reply_mean = sums.sum(axis=0) / max(counts.sum(), 1)
    rows = np.flatnonzero(counts)
    replies = (sums - np.outer(counts, reply_mean)) * _reply_weight(counts)[:, None]
    reply_weight, _ = fit_linear(
        replies[rows], labels[rows], weights[rows], classes, _REGULARIZATION
    )
    return Wording(source_mean, source_weight, reply_mean, reply_weight)


def _source_vectors(graphs: Sequence[Graph]) -> Floats:
    return np.array([graph.texts[0] for graph in graphs], float)


def _reply_vectors(view: CascadeView, graph: Graph) -> Floats:
    """In training, a graph may have lost the reply texts that its view has."""
    texts = [text for node, text in view.texts.items() if node][: len(graph.texts) - 1]
    cues = np.array([_cues(text) for text in texts], float).reshape(-1, len(_CUES))
    return np.hstack([graph.texts[1:], cues * _CUE_VALUE])


def _shares(vectors: Floats, mean: Floats) -> Floats:
    return (vectors - mean) * _reply_weight(np.array(len(vectors)))


def _reply_weight(counts: Positions) -> Floats:
    return _SILENT_REPLIES / (counts + _SILENT_REPLIES)


@lru_cache(maxsize=100_000)
def _cues(text: str) -> tuple[bool, ...]:
    return tuple(bool(cue.search(text.lower())) for cue in _CUES)
