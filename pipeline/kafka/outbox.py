"""Gathers a stage's output by partition, so that a Kafka record holds many changes."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from aiokafka import AIOKafkaProducer

from pipeline.kafka.cluster import Cluster
from pipeline.kafka.records import partition_of, seal
from topics.catalog import Topic

BATCH_BYTES = 1 << 20
FULL_RECORDS, FULL_ITEMS = 64, 32_768


class Stamp(NamedTuple):
    """The fields of an `Envelope` that all records of one sending share."""

    arrived: float
    sequence: int = 0
    sender: int | None = None


class Outbox:
    def __init__(self, sizes: Mapping[Topic, int]) -> None:
        self.sizes = sizes
        self._items: defaultdict[tuple[str, int], list[object]] = defaultdict(list)
        self._records: list[tuple[str, int, bytes | None, bytes]] = []

    @property
    def is_full(self) -> bool:
        """Whether it is time to send. Nothing is refused if it is not sent."""
        items = sum(map(len, self._items.values()))
        return len(self._records) >= FULL_RECORDS or items >= FULL_ITEMS

    def batch(self, topic: Topic, partition: int) -> list[object]:
        """The list to which to append items for a partition."""
        return self._items[topic.name, partition]

    def batch_for(self, topic: Topic, key: str) -> list[object]:
        return self._items[topic.name, partition_of(key, self.sizes[topic])]

    def add_record(self, topic: Topic, key: str, value: bytes) -> None:
        partition = partition_of(key, self.sizes[topic])
        self._records.append((topic.name, partition, key.encode(), value))

    def take(self, stamp: Stamp) -> list[tuple[str, int, bytes | None, bytes]]:
        """Empty the outbox into records: topic, partition, key and value."""
        records, self._records = self._records, []
        for (topic, partition), items in self._items.items():
            records.extend((topic, partition, None, value) for value in _split(items, stamp))
        self._items.clear()
        return records

    async def send(
        self, cluster: Cluster, producer: AIOKafkaProducer, stamp: Stamp
    ) -> list[asyncio.Future[object]]:
        """Hand everything to the producer. Returns the deliveries to wait for."""
        return [
            await producer.send(cluster.prefix + topic, value, key, partition)
            for topic, partition, key, value in self.take(stamp)
        ]


def _split(items: list[object], stamp: Stamp) -> Iterator[bytes]:
    record = seal(items, *stamp)
    if len(record) > BATCH_BYTES and len(items) > 1:
        yield from _split(items[: len(items) // 2], stamp)
        yield from _split(items[len(items) // 2 :], stamp)
    elif items:
        yield record
