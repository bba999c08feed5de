"""Runs an agent for each assigned partition, at least once and in order.

The changelog holds each partition's batches by offset, so one write records a whole batch.
A record is acknowledged only when, in this order:

1. the agent has applied it;
2. its changelog entry and its direct output are in Kafka;
3. every key that it put in the backlog has been flushed, and that output is in Kafka.

After a crash or a rebalance, the agent is rebuilt from the entries before the first record
that Kafka delivers, and the unacknowledged records then produce their output again.

Around a rebalance Faust can repeat a record or pass over one, so offsets are checked here.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable
from dataclasses import dataclass, field

from aiokafka import AIOKafkaProducer, TopicPartition
from faust.types import EventT, TableT

from pipeline import metrics
from pipeline.agents.agent import Agent
from pipeline.backlog import Backlog, Cause
from pipeline.errors import UserError
from pipeline.kafka.cluster import Cluster
from pipeline.kafka.outbox import Outbox
from pipeline.kafka.records import unseal

Event = EventT[bytes]
Changelog = TableT[bytes, bytes]

TICK_SECONDS = 0.02
# Under load, waiting keys get a tenth of the time, and so gather more changes.
REST_PER_FLUSH = 9
LONGEST_REST = 3.0


@dataclass
class _Partition:
    number: int
    agent: Agent
    generation: int | None = None
    next_offset: int = 0
    unacknowledged: deque[Event] = field(default_factory=deque)


class AgentRunner:
    def __init__(
        self, kind: type[Agent], cluster: Cluster, producer: AIOKafkaProducer, changelog: Changelog
    ) -> None:
        self._kind = kind
        self._cluster = cluster
        self._producer = producer
        self._changelog = changelog
        self._outbox = Outbox(cluster.sizes)
        self._partitions: dict[int, _Partition] = {}
        self._deliveries: list[Awaitable[object]] = []
        self._has_work = asyncio.Event()
        # Output must reach the producer in the order in which it was made.
        self._turn = asyncio.Lock()

    async def handle(self, event: Event) -> None:
        message = event.message
        assert message.value is not None
        number, offset, generation = message.partition, message.offset, message.generation_id
        async with self._turn:
            partition = self._partitions.get(number)
            # In an earlier generation, another worker may have had the partition meanwhile.
            if not partition or (
                partition.generation != generation and partition.next_offset != offset
            ):
                partition = await self._restore(number, offset)
            partition.generation = generation
            if partition.next_offset < offset:
                await self._fill_gap(partition, offset)
            if partition.next_offset == offset:
                await self._apply(partition, message.value)
            partition.unacknowledged.append(event)
        self._has_work.set()

    async def settle_forever(self) -> None:
        """Flush the keys that are due, and acknowledge the records that are finished."""
        while await self._has_work.wait():
            async with self._turn:
                started = time.monotonic()
                finished = await self._flush(started)
                rest = min((time.monotonic() - started) * REST_PER_FLUSH, LONGEST_REST)
                deliveries, self._deliveries = self._deliveries, []
                if not any(partition.unacknowledged for partition in self._partitions.values()):
                    self._has_work.clear()
            await asyncio.gather(*deliveries)
            for event in finished:
                event.ack()
            self._report_size()
            await asyncio.sleep(TICK_SECONDS + rest)

    async def take_over(self, numbers: set[int]) -> None:
        """After a rebalance: drop the partitions that left, and restore those that came."""
        committed = await self._cluster.committed(self._kind.stage)
        offsets = {place.partition: offset for place, (offset, _) in committed.items()}
        async with self._turn:
            self._partitions = {n: p for n, p in self._partitions.items() if n in numbers}
            for number in numbers - self._partitions.keys():
                await self._restore(number, offsets.get(number, 0))
        self._report_size()

    async def _flush(self, now: float) -> list[Event]:
        """Send what is due. Returns the records that are finished once that is delivered."""
        finished, arrived = [], time.time()
        for partition in self._partitions.values():
            backlog, waiting = partition.agent.backlog, partition.unacknowledged
            due = backlog.take_due(now)
            partition.agent.flush(due, self._outbox)
            arrived = min([arrived, *(cause.arrived for cause in due.values())])
            oldest = backlog.oldest_offset
            while waiting and (oldest is None or waiting[0].message.offset < oldest):
                finished.append(waiting.popleft())
        await self._send(arrived)
        return finished

    async def _send(self, arrived: float) -> None:
        self._deliveries += await self._outbox.send(self._cluster, self._producer, arrived)

    async def _apply(self, partition: _Partition, record: bytes) -> None:
        batch = unseal(record)
        cause = Cause(partition.next_offset, batch.arrived, time.monotonic())
        size = partition.agent.apply(batch.content, cause, self._outbox)
        await self._send(batch.arrived)
        # Plain assignment would hide the delivery, whose failure Faust only logs.
        key = _entry_key(partition)
        self._changelog.data[key] = record
        self._deliveries.append(self._changelog.send_changelog(partition.number, key, record))
        partition.next_offset += 1
        metrics.RECORDS.labels(self._kind.stage.name).inc()
        metrics.count_batch(self._kind.stage.name, size)

    async def _restore(self, number: int, end: int) -> _Partition:
        partition = self._partitions[number] = _Partition(number, self._kind())
        agent = partition.agent
        while partition.next_offset < end and (entry := self._changelog.get(_entry_key(partition))):
            # All output of these batches is in Kafka already.
            discarded = Outbox(self._cluster.sizes)
            agent.apply(unseal(entry).content, Cause(partition.next_offset, 0, 0), discarded)
            agent.backlog = Backlog()
            partition.next_offset += 1
            await asyncio.sleep(0)
        return partition

    async def _fill_gap(self, partition: _Partition, end: int) -> None:
        """Apply the records before `end` straight from the input topic."""
        place = TopicPartition(self._cluster.name(self._kind.stage.inputs[0]), partition.number)
        async with self._cluster.consumer() as consumer:
            consumer.assign([place])
            consumer.seek(place, partition.next_offset)
            while partition.next_offset < end:
                record = await consumer.getone()
                if record.offset != partition.next_offset:
                    raise UserError(
                        f"offset {partition.next_offset} of {place.topic} partition "
                        f"{place.partition} expired unread: replay into a new `topic_prefix`"
                    )
                await self._apply(partition, record.value)

    def _report_size(self) -> None:
        self._kind.size_metric.set(sum(p.agent.size for p in self._partitions.values()))


def _entry_key(partition: _Partition) -> bytes:
    """The changelog key of the partition's next batch."""
    return b"%d:%d" % (partition.number, partition.next_offset)
