"""A member of a stage's consumer group, for the stages that run on plain aiokafka."""

import asyncio
import time
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager, suppress

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, ConsumerRecord, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError
from aiokafka.structs import OffsetAndMetadata

from pipeline import metrics
from pipeline.kafka.cluster import Cluster
from pipeline.kafka.pulse import pulse_of
from pipeline.kafka.topology import Stage

IDLE_SECONDS = 1.0
BATCH_BYTES = 32 << 20
# After a fetch this small, a pause lets the next bring more for the same cost.
TRICKLE_BYTES = 512 << 10


class Member(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, stage: Stage, consumer: AIOKafkaConsumer) -> None:
        self.stage = stage
        self.consumer = consumer
        self.assigned = asyncio.Event()
        """Set by each rebalance, until `take_assignment`."""
        self._committed: dict[TopicPartition, int] = {}

    def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        """Nothing to flush: whatever is not committed is delivered again."""
        pulse_of(self.stage).own(None)

    def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        metrics.STAGE_READY.labels(self.stage.name).set(1)
        pulse_of(self.stage).own(assigned)
        self._committed.clear()
        self.assigned.set()

    async def take_assignment(self, cluster: Cluster) -> dict[TopicPartition, OffsetAndMetadata]:
        """After a rebalance: each assigned partition's committed offset and note."""
        self.assigned.clear()
        partitions = self.consumer.assignment()
        committed = await cluster.committed(self.stage)
        return {place: committed.get(place, OffsetAndMetadata(0, "")) for place in partitions}

    def seek(self, offsets: Mapping[TopicPartition, int]) -> None:
        for partition in offsets.keys() & self.consumer.assignment():
            self.consumer.seek(partition, offsets[partition])

    async def fetch(
        self, size: int, deadline: float = 0, patience: float = IDLE_SECONDS
    ) -> list[ConsumerRecord]:
        """Wait `patience` seconds for a record, then up to `deadline` more for `size` of them."""
        records = await self._poll(size, patience)
        due, room = time.monotonic() + deadline, BATCH_BYTES - _bytes(records)
        more = records
        while 0 < len(records) < size and room > 0 and (left := due - time.monotonic()) > 0:
            if _bytes(more) < TRICKLE_BYTES:
                await asyncio.sleep(min(left, deadline / 3))
            more = await self._poll(size - len(records), max(0, due - time.monotonic()))
            records += more
            room -= _bytes(more)
        metrics.RECORDS.labels(self.stage.name).inc(len(records))
        return records

    async def progress(self) -> dict[TopicPartition, int]:
        """The offsets after all that was fetched, where they are not yet committed.

        They pass over what a producer's transactions leave, which no fetch ever returns.
        """
        with suppress(IllegalStateError):
            positions = {tp: await self.consumer.position(tp) for tp in self.consumer.assignment()}
            return dict(positions.items() - self._committed.items())
        return {}

    async def commit(self, offsets: Mapping[TopicPartition, int], note: str = "") -> bool:
        # These mean that the partition has a new owner, who repeats the work.
        with suppress(CommitFailedError, IllegalStateError):
            if offsets:
                await self.consumer.commit({tp: (offset, note) for tp, offset in offsets.items()})
            self._committed |= offsets
            return True
        return False

    async def _poll(self, size: int, seconds: float) -> list[ConsumerRecord]:
        found = await self.consumer.getmany(timeout_ms=seconds * 1000, max_records=size)
        return [record for records in found.values() for record in records]


@asynccontextmanager
async def join(cluster: Cluster, stage: Stage) -> AsyncIterator[Member]:
    consumer = cluster.consumer(stage)
    member = Member(stage, consumer)
    consumer.subscribe([cluster.name(topic) for topic in stage.inputs], listener=member)
    pulse_of(stage).own(None)
    try:
        await consumer.start()
        yield member
    finally:
        await consumer.stop()


def _bytes(records: list[ConsumerRecord]) -> int:
    return sum(record.serialized_key_size + record.serialized_value_size for record in records)


def next_offsets(records: list[ConsumerRecord]) -> dict[TopicPartition, int]:
    last = {(record.topic, record.partition): record.offset for record in records}
    return {TopicPartition(*partition): offset + 1 for partition, offset in last.items()}
