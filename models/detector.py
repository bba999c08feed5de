"""A trained model, and the costly half of scoring: reading each cascade on its own."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import batched, islice

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from models.cascade import CascadeView
from models.classes import Classes
from models.events import Source, topic_vectors
from models.fade.graph import Graph, build_graphs
from models.fade.network import Fade
from models.fusion.blend import Blend
from models.fusion.evidence import ReplyLogits, notable_replies
from models.fusion.head import Head
from models.fusion.profile import Profile, profile_of, summed_belief
from models.fusion.wording import Wording
from models.opinions import Floats, KnownHistories, consensus
from models.settings import ModelSettings
from models.text.batches import Vectors
from models.text.encoder import TextEncoder
from models.text.normalize import normalize


class Reading(Struct, frozen=True, array_like=True):
    """All that a verdict needs from one cascade. The rest comes from its event."""

    id: str
    time: float
    posts: int
    topic: bytes
    target: list[float]
    event_only: list[float]
    text: list[float]
    replies: list[float]
    notable_replies: ReplyLogits
    profile: Profile
    opinion: tuple[float, float, float]
    sharers: int
    known_sharers: int
    is_legible: bool = True
    """Whether the encoder covers its language."""

    def source(self) -> Source:
        return Source(self.id, self.time, np.frombuffer(self.topic, "<f2"))


def _first_words(view: CascadeView) -> str:
    """The source's text or, if it has no words, that of the first replies."""
    texts = [view.texts.get(0, ""), " ".join(islice(view.texts.values(), 10))]
    return texts[0] if any(map(str.isalpha, normalize(texts[0]))) else texts[1]


def digests(roots: Iterable[str]) -> NDArray[np.uint64]:
    hashes = (blake2b(root.encode(), digest_size=8).digest() for root in roots)
    return np.frombuffer(b"".join(hashes), "<u8")


@dataclass(frozen=True)
class Detector:
    settings: ModelSettings
    classes: Classes
    encoder: TextEncoder
    centre: Vectors
    """The mean vector of the training sources."""
    fade: Fade
    wording: Wording
    head: Head
    blend: Blend
    studied: NDArray[np.uint64]
    """The digests of the labelled sources that it was trained on."""

    def embed(self, views: Sequence[CascadeView]) -> list[Graph]:
        return build_graphs(views, self.encoder)

    def read(
        self, views: Sequence[CascadeView], graphs: Sequence[Graph], explain: bool = True
    ) -> list[Reading]:
        """Without `explain`, no reply is singled out, and nothing else changes."""
        if not views:
            return []
        classes, alpha = self.classes, self.settings.base_uncertainty
        targets, event_only, through_fade = self.fade.read(graphs, explain)
        topics = topic_vectors(np.array([graph.texts[0] for graph in graphs]), self.centre)
        texts = self.wording.of_sources(graphs)
        readings = []
        for row, (view, graph) in enumerate(zip(views, graphs, strict=True)):
            replies = self.wording.of_replies(view, graph)
            notable = self._notable(view, replies, through_fade[row][1:]) if explain else {}
            readings.append(
                Reading(
                    id=view.id,
                    time=view.time,
                    posts=view.posts,
                    topic=topics[row].astype("<f2").tobytes(),
                    target=targets[row].tolist(),
                    event_only=event_only[row].tolist(),
                    text=texts[row].tolist(),
                    replies=replies.sum(axis=0).tolist(),
                    notable_replies=notable,
                    profile=profile_of(view, classes, alpha),
                    opinion=consensus(view.crowd, classes, alpha),
                    sharers=view.sharers,
                    known_sharers=sum(users for _, users in view.crowd),
                    is_legible=self.encoder.covers(_first_words(view)),
                )
            )
        return readings

    def read_all(self, views: Sequence[CascadeView], explain: bool = True) -> list[Reading]:
        """Embed and read any number of views, a batch at a time."""
        batches = batched(views, 256, strict=False)
        return [
            found for batch in batches for found in self.read(batch, self.embed(batch), explain)
        ]

    def with_crowd(self, reading: Reading, known: KnownHistories) -> Reading:
        """The reading of the same posts, once their authors have these histories."""
        classes, alpha = self.classes, self.settings.base_uncertainty
        belief = summed_belief(known.values(), classes, alpha)
        return replace(
            reading,
            profile=replace(reading.profile, known=known, belief=belief),
            opinion=consensus(sorted(Counter(known.values()).items()), classes, alpha),
            known_sharers=len(known),
        )

    def _notable(self, view: CascadeView, wording: Floats, fade: Floats) -> ReplyLogits:
        ids = [view.text_ids[node] for node in view.texts if node in view.text_ids]
        if not ids:
            return {}
        gains = np.array([self.blend.usual_gain(expert) for expert in ("replies", "fade")])
        return notable_replies(ids, np.stack([wording, fade], axis=1), gains)
