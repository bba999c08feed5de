"""Follows Jetstream into `posts`, at least once. Each round takes these steps:

1. It reads the frames that have come, and keeps the posts of interest.
2. Kafka acknowledges those posts.
3. The cursor is saved, together with the posts to follow.
"""

import asyncio
import logging
import time
from collections import Counter
from datetime import UTC, datetime
from typing import NoReturn

import orjson
from msgspec.structs import replace
from yarl import URL

from pipeline.feeds.connection import subscribe
from pipeline.feeds.interest import Interest
from pipeline.feeds.jetstream import read_event
from pipeline.feeds.memory import Memory
from pipeline.kafka.cluster import Cluster
from pipeline.kafka.replay import send_chunk
from pipeline.tasks import first_to_end
from topics.codec import MessageError
from topics.messages import Label, Post

log = logging.getLogger(__name__)

ROUND_SECONDS = 0.2
# Beyond this the socket is not read, and the backlog stays with the server.
QUEUED_FRAMES = 8192
GAP_SECONDS = 60
REPORT_SECONDS = 10


class BlueskyFeed:
    def __init__(self, url: URL, interest: Interest, memory: Memory) -> None:
        self._url, self._interest, self._memory = url, interest, memory
        self._frames: asyncio.Queue[str | bytes] = asyncio.Queue(QUEUED_FRAMES)
        self._reached = memory.cursor
        self._counts: Counter[str] = Counter()
        self._refusal = ""

    async def run(self, cluster: Cluster) -> None:
        await first_to_end(self._receive(), self._forward(cluster), self._report())

    async def _receive(self) -> None:
        async for frame in subscribe(self._url, lambda: self._memory.cursor):
            await self._frames.put(frame)

    async def _forward(self, cluster: Cluster) -> NoReturn:
        min_posts = cluster.settings.min_posts
        async with cluster.producer() as producer:
            while True:
                frames = [await self._frames.get()]
                frames += (self._frames.get_nowait() for _ in range(self._frames.qsize()))
                posts: list[Post | Label] = [
                    replace(post, live=True, min_posts=min_posts if post.kind == "source" else 1)
                    for post in map(self._read, frames)
                    if post
                ]
                await asyncio.gather(*await send_chunk(cluster, producer, posts))
                if self._reached is not None:
                    self._memory.save(self._reached)
                self._counts["sent"] += len(posts)
                if len(frames) < QUEUED_FRAMES:
                    await asyncio.sleep(ROUND_SECONDS)

    def _read(self, frame: str | bytes) -> Post | None:
        try:
            event = read_event(orjson.loads(frame))
        except (MessageError, orjson.JSONDecodeError) as error:
            self._counts["refused"] += 1
            self._refusal = str(error)[:200]
            return None
        if event.time is None:
            log.warning("Jetstream says: %r", event.notice)
            return None
        # A cursor in the future would skip to the present at the next connection.
        seen = min(event.time.timestamp(), time.time())
        self._advance(seen)
        if event.post and not self._interest.keeps(event.post, event.languages, self._memory, seen):
            self._counts["filtered out"] += 1
            return None
        return event.post

    def _advance(self, seen: float) -> None:
        last = seen if self._reached is None else self._reached
        if seen - last > GAP_SECONDS:
            times = (f"{datetime.fromtimestamp(t, UTC):%F %T}" for t in (last, seen))
            log.warning(
                "Jetstream has no events from %s to %s UTC: any there were are lost", *times
            )
        self._reached = max(last, seen)

    async def _report(self) -> NoReturn:
        while True:
            await asyncio.sleep(REPORT_SECONDS)
            if self._counts and self._reached:
                counts = ", ".join(f"{count:,} {name}" for name, count in self._counts.items())
                refusal = f". The last refusal: {self._refusal}" if self._refusal else ""
                log.info("%s; %.0f s behind%s", counts, time.time() - self._reached, refusal)
                self._counts.clear()
                self._refusal = ""
