"""Writes `verdicts` in transactions, and ends any that the broker has left hanging."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition

from pipeline.kafka.cluster import Cluster, fetch_until
from pipeline.kafka.topology import PUBLISHER
from topics.catalog import VERDICTS

log = logging.getLogger(__name__)

TRANSACTION_SECONDS = 30
MARKER_SECONDS = 3


@dataclass(frozen=True)
class Outlet:
    cluster: Cluster
    producer: AIOKafkaProducer
    reader: AIOKafkaConsumer

    async def send(
        self, values: Mapping[bytes, bytes | None], partition: int | None = None
    ) -> None:
        topic, send = self.cluster.name(VERDICTS), self.producer.send
        async with self.producer.transaction():
            await asyncio.gather(
                *[await send(topic, values[key], key, partition) for key in values]
            )

    async def end_hanging_transactions(self) -> None:
        """A broker that is killed during a commit can skip a partition's marker when it is back.

        Consumers then stop there for good, unless another of our transactions writes a marker.
        """
        ends, deadline = await self.cluster.ends(VERDICTS), time.monotonic() + MARKER_SECONDS
        while True:
            readable = await self.reader.end_offsets(list(ends))
            if not (stuck := [place for place in ends if readable[place] < ends[place]]):
                return
            if time.monotonic() > deadline:
                break
            await asyncio.sleep(0.02)
        for place in stuck:
            log.warning("Ending a transaction that hangs in %s partition %d", *place)
            await self._repeat_last(place, readable[place], ends[place])

    async def _repeat_last(self, place: TopicPartition, start: int, end: int) -> None:
        last: dict[bytes, bytes | None] = {}
        async with self.cluster.consumer(isolation="read_uncommitted") as consumer:
            consumer.assign([place])
            consumer.seek(place, start)
            async for found in fetch_until(consumer, {place: end}):
                for record in found.get(place, []):
                    last = {record.key: record.value}
        await self.send(last, place.partition)


@asynccontextmanager
async def open_outlet(cluster: Cluster) -> AsyncIterator[Outlet]:
    """Fences off whoever opened one before."""
    producer = cluster.producer(
        transactional_id=cluster.group(PUBLISHER), transaction_timeout_ms=TRANSACTION_SECONDS * 1000
    )
    async with producer, cluster.consumer() as reader:
        yield Outlet(cluster, producer, reader)
