"""Rumorline from Python. Keyword arguments are settings, which take the place of flags."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from models.corpus import assemble
from pipeline.kafka import verdicts as topic
from pipeline.kafka.client import on_cluster, with_broker
from pipeline.kafka.cluster import connect
from pipeline.nodes import to_node
from pipeline.settings import Settings, load_settings
from pipeline.store import ModelStore
from topics.codec import MessageError, decode_label, decode_post, encode
from topics.messages import Post, Verdict


class Scorer:
    """The model that `serve` would use now, loaded once. It needs no Kafka."""

    def __init__(self, **settings: object) -> None:
        from pipeline.scoring.loading import load_version  # A reader of verdicts needs no torch.

        chosen = _settings(settings)
        self.version = ModelStore(chosen).served()
        self._detector = load_version(self.version, chosen)

    def score(
        self, posts: Iterable[Post | Mapping[str, object]], labels: Mapping[str, str] | None = None
    ) -> list[Verdict]:
        """A verdict for each source among the posts, in order of id.

        `labels`, by source id, give the accounts in those cascades a history.
        """
        from pipeline.scoring.offline import verdicts_by

        nodes = (to_node(_read_post(post, number)) for number, post in enumerate(posts))
        said = [decode_label(encode({"id": k, "label": v})) for k, v in (labels or {}).items()]
        known = {label.id: label.label for label in said if label.label}
        return verdicts_by(self._detector, self.version, assemble(nodes), known)


def latest_verdicts(**settings: object) -> list[Verdict]:
    """The newest verdict for each cascade, in order of id."""
    # A notebook already runs an event loop in this thread.
    with ThreadPoolExecutor(1) as thread:
        chosen = with_broker(_settings(settings))
        return thread.submit(on_cluster, chosen, topic.latest_verdicts).result()


async def follow_verdicts(**settings: object) -> AsyncIterator[Verdict]:
    """The latest verdicts, and then each new one, without end."""
    async with connect(await asyncio.to_thread(with_broker, _settings(settings))) as cluster:
        async for batch in topic.follow_verdicts(cluster):
            for verdict in batch:
                yield verdict


def _settings(given: Mapping[str, object]) -> Settings:
    return load_settings(**{k: str(v) if isinstance(v, Path) else v for k, v in given.items()})


def _read_post(post: Post | Mapping[str, object], number: int) -> Post:
    try:
        return decode_post(encode(post if isinstance(post, Post) else dict(post)))
    except (TypeError, ValueError) as error:
        raise MessageError(f"posts[{number}]: {error}") from None
