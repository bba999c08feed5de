"""A connection to a broker that has Rumorline's topics."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import KafkaError, TopicAlreadyExistsError, for_code
from aiokafka.structs import OffsetAndMetadata

from pipeline.errors import UserError
from pipeline.kafka.topology import (
    ALL_TOPICS,
    CHANGELOGS,
    MAX_RECORD_BYTES,
    READINGS,
    ROOT_INPUT,
    Stage,
)
from pipeline.settings import Settings
from topics.catalog import Topic

log = logging.getLogger(__name__)

_Answer = TypeVar("_Answer")

CONNECT_SECONDS = 30
SESSION_SECONDS = 15
HEARTBEAT_SECONDS = 1


@dataclass
class Cluster:
    address: str
    prefix: str
    admin: AIOKafkaAdminClient
    offsets: AIOKafkaConsumer
    sizes: dict[Topic, int] = field(default_factory=dict)
    """The number of partitions of each topic."""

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
        return AIOKafkaProducer(
            bootstrap_servers=self.address,
            enable_idempotence=True,
            max_batch_size=512 << 10,
            max_request_size=MAX_RECORD_BYTES,
            **options,
        )

    def consumer(self, stage: Stage | None = None) -> AIOKafkaConsumer:
        """A consumer that commits nothing by itself, in the stage's group if one is given."""
        return AIOKafkaConsumer(
            bootstrap_servers=self.address,
            group_id=self.group(stage) if stage else None,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            session_timeout_ms=SESSION_SECONDS * 1000,
            heartbeat_interval_ms=HEARTBEAT_SECONDS * 1000,
        )

    async def ends(self, *topics: Topic) -> dict[TopicPartition, int]:
        return dict(await self.offsets.end_offsets(self.partitions(*topics)))

    async def committed(self, stage: Stage) -> dict[TopicPartition, OffsetAndMetadata]:
        # A new broker has no group coordinator until it is first asked for one.
        group = self.group(stage)
        return dict(await _retry(lambda: self.admin.list_consumer_group_offsets(group)))

    async def delete_topics(self) -> None:
        await self.admin.delete_topics([self.name(topic) for topic in ALL_TOPICS])


@asynccontextmanager
async def connect(settings: Settings) -> AsyncIterator[Cluster]:
    """Connect to `settings.broker`, and create the topics that are missing."""
    address = settings.broker
    assert address
    async with AsyncExitStack() as stack:

        async def start_admin() -> AIOKafkaAdminClient:
            admin = AIOKafkaAdminClient(bootstrap_servers=address, request_timeout_ms=15_000)
            stack.push_async_callback(admin.close)
            await admin.start()
            return admin

        notice = asyncio.get_running_loop().call_later(2, log.info, "Waiting for %s", address)
        try:
            admin = await _retry(start_admin)
        except (KafkaError, ValueError) as error:
            raise UserError(
                f"cannot reach Kafka at {address}: start it, or correct RUMORLINE_BROKER"
            ) from error
        finally:
            notice.cancel()
        offsets = await stack.enter_async_context(AIOKafkaConsumer(bootstrap_servers=address))
        cluster = Cluster(address, settings.topic_prefix, admin, offsets)
        await _retry(lambda: _create_topics(cluster, settings.partitions))
        cluster.sizes = await _retry(lambda: _count_partitions(cluster))
        _check_partitions(cluster)
        yield cluster


async def _create_topics(cluster: Cluster, partitions: int) -> None:
    existing = await cluster.admin.list_topics()
    replicas = min(3, len((await cluster.admin.describe_cluster())["brokers"]))
    missing = [
        NewTopic(name, 1 if topic.ordered else partitions, replicas, None, dict(topic.config))
        for topic in ALL_TOPICS
        if (name := cluster.name(topic)) not in existing
    ]
    if missing:
        for name, code, *detail in (await cluster.admin.create_topics(missing)).topic_errors:
            if code and for_code(code) is not TopicAlreadyExistsError:
                raise UserError(f"cannot create topic {name}: {for_code(code).__name__} {detail}")


async def _count_partitions(cluster: Cluster) -> dict[Topic, int]:
    topics = {cluster.name(topic): topic for topic in ALL_TOPICS}
    sizes = {}
    for found in await cluster.admin.describe_topics(list(topics)):
        if found["error_code"]:
            raise for_code(found["error_code"])(found["topic"])
        sizes[topics[found["topic"]]] = len(found["partitions"])
    return sizes


def _check_partitions(cluster: Cluster) -> None:
    expected = {changelog: cluster.sizes[source] for source, changelog in CHANGELOGS.items()}
    expected |= {ROOT_INPUT: 1, READINGS: 1}
    for topic, size in expected.items():
        if cluster.sizes[topic] != size:
            raise UserError(
                f"topic {cluster.name(topic)} has {cluster.sizes[topic]} partitions and needs "
                f"{size}; internal topics cannot be resized, so replay into a new `topic_prefix`"
            )


async def _retry(request: Callable[[], Awaitable[_Answer]]) -> _Answer:
    """Repeat a request while the broker is starting."""
    deadline = time.monotonic() + CONNECT_SECONDS
    while True:
        try:
            return await request()
        except KafkaError as error:
            if not error.retriable or time.monotonic() > deadline:
                raise
            await asyncio.sleep(0.2)
