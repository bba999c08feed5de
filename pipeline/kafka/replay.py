"""Sending a dump's posts and labels to Kafka, in time order."""

import asyncio
import heapq
import logging
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import batched
from operator import attrgetter

from aiokafka import AIOKafkaProducer
from msgspec.structs import replace

from pipeline.kafka.cluster import Cluster
from pipeline.kafka.records import partition_of
from topics.catalog import LABELS, POSTS
from topics.codec import encode
from topics.messages import Label, Post

log = logging.getLogger(__name__)

CHUNK = 8192
REPORT_SECONDS = 5

_time = attrgetter("time")


async def replay(
    cluster: Cluster,
    posts: Sequence[Post],
    labels: Sequence[tuple[datetime, Label]],
    speed: float | None = None,
) -> None:
    """Returns once Kafka has acknowledged everything. `labels` are in time order."""
    await replay_in_order(
        cluster, sorted(posts, key=_time), labels, len(posts) + len(labels), speed
    )


async def replay_in_order(
    cluster: Cluster,
    posts: Iterable[Post],
    labels: Iterable[tuple[datetime, Label]],
    total: int,
    speed: float | None,
) -> None:
    """For messages that are in time order already. Only a few are held at once."""
    sent = 0
    started = reported = time.monotonic()
    async with cluster.producer() as producer:
        deliveries: list[asyncio.Future[object]] = []
        for due, chunk in _chunks(merged(posts, labels), speed):
            await asyncio.sleep(started + due - time.monotonic())
            earlier, deliveries = deliveries, await send_chunk(cluster, producer, chunk)
            await asyncio.gather(*earlier)
            sent += len(chunk)
            if time.monotonic() - reported > REPORT_SECONDS:
                log.info("Sent %s of %s messages", f"{sent:,}", f"{total:,}")
                reported = time.monotonic()
        await asyncio.gather(*deliveries)


def merged(
    posts: Iterable[Post], labels: Iterable[tuple[datetime, Label]]
) -> Iterator[Post | Label]:
    timed_labels = (replace(label, time=moment) for moment, label in labels)
    return iter(heapq.merge(posts, timed_labels, key=_time))


def _chunks(
    timeline: Iterator[Post | Label], speed: float | None
) -> Iterator[tuple[float, list[Post | Label]]]:
    """Messages that are due within 10 ms of each other, and the seconds until they are."""
    if not speed:
        yield from ((0, list(chunk)) for chunk in batched(timeline, CHUNK, strict=False))
        return
    chunk: list[Post | Label] = []
    first, chunk_due = None, 0.0
    for message in timeline:
        first = first or _time(message)
        due = (_time(message) - first).total_seconds() / speed
        if len(chunk) == CHUNK or due > chunk_due + 0.01:
            yield chunk_due, chunk
            chunk, chunk_due = [], due
        chunk.append(message)
    yield chunk_due, chunk


async def send_chunk(
    cluster: Cluster, producer: AIOKafkaProducer, chunk: list[Post | Label]
) -> list[asyncio.Future[object]]:
    """Fill Kafka's batches directly, which saves a future for each message."""
    partitions: defaultdict[tuple[str, int], list[tuple[bytes, bytes]]] = defaultdict(list)
    posts, labels = ((cluster.name(topic), cluster.sizes[topic]) for topic in (POSTS, LABELS))
    for message in chunk:
        if isinstance(message, Post):
            (topic, size), key = posts, message.root or message.id
        else:
            (topic, size), key = labels, message.id
        partitions[topic, partition_of(key, size)].append((key.encode(), encode(message)))

    deliveries = []
    for (topic, partition), records in partitions.items():
        batch = producer.create_batch()
        for raw_key, value in records:
            while batch.append(timestamp=None, key=raw_key, value=value) is None:
                deliveries.append(await producer.send_batch(batch, topic, partition=partition))
                batch = producer.create_batch()
        deliveries.append(await producer.send_batch(batch, topic, partition=partition))
    return deliveries
