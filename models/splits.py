"""Splits that keep each event on one side."""

import warnings
from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from models.cascade import Node
from models.errors import ModelError
from models.events import Source, infer_events, topic_vectors
from models.settings import EventSettings
from models.text.encoder import TextEncoder
from models.tree import Positions


def inferred_events(
    sources: Sequence[Node], encoder: TextEncoder, settings: EventSettings
) -> dict[str, str]:
    vectors = encoder.sources([source.text for source in sources])
    topics = topic_vectors(vectors, vectors.mean(axis=0, dtype=np.float32))
    pairs = zip(sources, topics, strict=True)
    return infer_events([Source(node.id, node.time, topic) for node, topic in pairs], settings)


def with_given_events(inferred: Mapping[str, str], given: Mapping[str, str]) -> dict[str, str]:
    """A given event overrides the inferred one. The prefixes keep the two kinds apart."""
    return {
        root: f"given:{given[root]}" if root in given else f"inferred:{event}"
        for root, event in inferred.items()
    }


def event_folds(
    labels: Sequence[str], events: Sequence[str], folds: int, seed: int
) -> list[tuple[Positions, Positions]]:
    """Training and held-out rows for each fold, with the classes as even as events allow."""
    most_common = max(np.unique(labels, return_counts=True)[1], default=0)
    if min(len(set(events)), most_common) < folds:
        raise ModelError(
            f"too few labels: {len(labels)} labelled cascades in {len(set(events))} events cannot "
            f"be split {folds} ways by event"
        )
    splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed)
    with warnings.catch_warnings(action="ignore"):  # A rare class may be missing from a fold.
        return [fold for fold in splitter.split(labels, labels, events) if all(map(len, fold))]
