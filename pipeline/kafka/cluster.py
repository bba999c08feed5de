"""A connection to a broker that has Rumorline's topics."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRecord, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, RecordsToDelete
from aiokafka.consumer.fetcher import Fetcher
from aiokafka.errors import KafkaError, OffsetOutOfRangeError
from aiokafka.structs import OffsetAndMetadata

from pipeline.kafka.provision import provision
from pipeline.kafka.security import client_options, wait_for_broker
from pipeline.kafka.topology import ALL_TOPICS, MAX_RECORD_BYTES, Stage
from pipeline.settings import Settings
from topics.catalog import Topic

Fetch = dict[TopicPartition, list[ConsumerRecord]]

RETRY_SECONDS = 60
STOP_SECONDS = 3
MEMBER_FETCH_MS = 1500
UNREAD_SECONDS = 5


class TrimmedError(Exception):
    """The records are gone, since a checkpoint has replaced them."""


class _Producer(AIOKafkaProducer):  # type: ignore[misc]
    async def start(self) -> None:
        await _retry(super().start)

    async def stop(self) -> None:
        """aiokafka would wait for ever to deliver what is left. Whoever sent it knows its fate."""
        with suppress(TimeoutError):
            await asyncio.wait_for(super().stop(), STOP_SECONDS)


class _Consumer(AIOKafkaConsumer):  # type: ignore[misc]
    async def start(self) -> None:
        await _retry(super().start)

    async def stop(self) -> None:
        try:
            await super().stop()
        except asyncio.CancelledError:
            # With the broker away, aiokafka lets a fetch's cancellation pass for the caller's.
            if (task := asyncio.current_task()) and task.cancelling():
                raise


@dataclass(frozen=True, repr=False)
class Cluster:
    settings: Settings
    options: dict[str, Any]
    """What every client needs, the password included."""
    admin: AIOKafkaAdminClient
    offsets: AIOKafkaConsumer
    sizes: dict[Topic, int]
    """The number of partitions of each topic."""

    @property
    def prefix(self) -> str:
        return self.settings.topic_prefix

    def name(self, topic: Topic) -> str:
        return self.prefix + topic.name

    def group(self, stage: Stage) -> str:
        return f"{self.prefix}rumorline-{stage.name}"

    def partitions(self, *topics: Topic) -> list[TopicPartition]:
        return [
            TopicPartition(self.name(topic), number)
            for topic in topics
            for number in range(self.sizes[topic])
        ]

    def producer(self, **options: Any) -> AIOKafkaProducer:
        return _Producer(
            **self.options,
            enable_idempotence=True,
            max_batch_size=512 << 10,
            max_request_size=MAX_RECORD_BYTES,
            **options,
        )

    def consumer(
        self, stage: Stage | None = None, reset: str = "earliest", isolation: str = "read_committed"
    ) -> AIOKafkaConsumer:
        """A consumer that commits nothing by itself, in the stage's group if one is given."""
        return _Consumer(
            **self.options,
            group_id=self.group(stage) if stage else None,
            enable_auto_commit=False,
            auto_offset_reset=reset,
            isolation_level=isolation,
            session_timeout_ms=int(self.settings.session_seconds * 1000),
            heartbeat_interval_ms=int(self.settings.heartbeat_seconds * 1000),
            # These two only set how often a quiet consumer wakes.
            fetch_max_wait_ms=MEMBER_FETCH_MS if stage else 500,
            consumer_timeout_ms=MEMBER_FETCH_MS,
            # `serve` decides when a slow stage has stalled.
            max_poll_interval_ms=86_400_000,
        )

    async def ends(self, *topics: Topic) -> dict[TopicPartition, int]:
        return dict(await _retry(lambda: self.offsets.end_offsets(self.partitions(*topics))))

    async def starts(self, places: list[TopicPartition]) -> dict[TopicPartition, int]:
        return dict(await _retry(lambda: self.offsets.beginning_offsets(places)))

    async def span(self, place: TopicPartition) -> tuple[int, int]:
        """The first offset that a partition holds, and the one after its last."""
        start = await self.starts([place])
        end = await _retry(lambda: self.offsets.end_offsets([place]))
        return start[place], end[place]

    async def read(
        self, place: TopicPartition, start: int, end: int
    ) -> AsyncIterator[ConsumerRecord]:
        """The records from `start` to just before `end`, of a topic without transactions."""
        if start >= end:
            return
        async with self.consumer(reset="none") as consumer:
            consumer.assign([place])
            consumer.seek(place, start)
            try:
                while await consumer.position(place) < end:
                    if (record := await consumer.getone()).offset < end:
                        yield record
            except OffsetOutOfRangeError:
                raise TrimmedError(f"{place.topic} no longer holds offset {start}") from None

    async def trim(self, place: TopicPartition, before: int) -> None:
        await _retry(lambda: self.admin.delete_records({place: RecordsToDelete(before)}))

    async def committed(self, stage: Stage) -> dict[TopicPartition, OffsetAndMetadata]:
        # A new broker has no group coordinator until it is first asked for one.
        group = self.group(stage)
        return dict(await _retry(lambda: self.admin.list_consumer_group_offsets(group)))

    async def delete_topics(self) -> None:
        await self.admin.delete_topics([self.name(topic) for topic in ALL_TOPICS])


@asynccontextmanager
async def connect(settings: Settings) -> AsyncIterator[Cluster]:
    """Connect to `settings.broker`, and create the topics that are missing."""
    options = client_options(settings)
    await wait_for_broker(settings, options)
    options["bootstrap_servers"] = settings.broker
    async with AsyncExitStack() as stack:
        admin = AIOKafkaAdminClient(**options, request_timeout_ms=15_000)
        stack.push_async_callback(admin.close)
        await _retry(admin.start)
        sizes = await _retry(lambda: provision(admin, settings))
        offsets = await stack.enter_async_context(_Consumer(**options))
        yield Cluster(settings, options, admin, offsets, sizes)


async def fetch_until(
    consumer: AIOKafkaConsumer, ends: Mapping[TopicPartition, int], at_most: int | None = None
) -> AsyncIterator[Fetch]:
    """Until it has passed these offsets. A fetch may be empty, or go beyond them."""
    for place, end in ends.items():
        while await consumer.position(place) < end:
            yield await fetch(consumer, at_most)


async def fetch(consumer: AIOKafkaConsumer, at_most: int | None = None) -> Fetch:
    """The wait is short, since a transaction's marker moves the position and brings no record."""
    return dict(await consumer.getmany(timeout_ms=200, max_records=at_most))


def fetch_partitions_together() -> None:
    """For this process, whose consumers must all read every partition that they are assigned.

    If a partition's records lie unread for 0.1 s, aiokafka fetches the others without it. Where
    those are quiet, the busy one then waits out that whole fetch. Neither aiokafka's consumer nor
    Faust passes this option on.
    """
    Fetcher.__init__.__kwdefaults__["prefetch_backoff"] = UNREAD_SECONDS


async def _retry[Answer](request: Callable[[], Awaitable[Answer]]) -> Answer:
    """Repeat a request while a broker starts, or another takes its place."""
    deadline = time.monotonic() + RETRY_SECONDS
    while True:
        try:
            return await request()
        except KafkaError as error:
            if not error.retriable or time.monotonic() > deadline:
                raise
            await asyncio.sleep(0.2)
