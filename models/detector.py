"""A trained model, and the costly half of scoring: reading each cascade on its own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from models.cascade import CascadeView
from models.classes import Classes
from models.events import Source, topic_vectors
from models.fade.graph import Graph, build_graphs
from models.fade.network import Fade
from models.features import cascade_signals
from models.head import FusedHead
from models.opinions import consensus
from models.settings import ModelSettings
from models.text.encoder import TextEncoder
from models.text.runtimes import Vectors


class Reading(Struct, frozen=True, array_like=True):
    """All that a verdict needs from one cascade. The rest comes from its event."""

    id: str
    time: float
    posts: int
    topic: bytes
    target: list[float]
    event_only: list[float]
    signals: dict[str, list[float]]
    opinion: tuple[float, float, float]
    sharers: int
    known_sharers: int

    def source(self) -> Source:
        return Source(self.id, self.time, np.frombuffer(self.topic, "<f2"))


@dataclass(frozen=True)
class Detector:
    settings: ModelSettings
    classes: Classes
    encoder: TextEncoder
    centre: Vectors
    """The mean vector of the training sources."""
    fade: Fade
    head: FusedHead

    def embed(self, views: Sequence[CascadeView]) -> list[Graph]:
        return build_graphs(views, self.encoder)

    def read(self, views: Sequence[CascadeView], graphs: Sequence[Graph]) -> list[Reading]:
        if not views:
            return []
        classes, alpha = self.classes, self.settings.base_uncertainty
        targets, event_only = self.fade.logits(graphs)
        topics = topic_vectors(np.array([graph.texts[0] for graph in graphs]), self.centre)
        return [
            Reading(
                id=view.id,
                time=view.time,
                posts=view.posts,
                topic=topics[row].astype("<f2").tobytes(),
                target=targets[row].tolist(),
                event_only=event_only[row].tolist(),
                signals={
                    name: features.tolist()
                    for name, features in cascade_signals(view, classes, alpha).items()
                },
                opinion=consensus(view.crowd, classes, alpha),
                sharers=view.sharers,
                known_sharers=sum(users for _, users in view.crowd),
            )
            for row, view in enumerate(views)
        ]
