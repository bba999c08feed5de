"""Runs an agent for each assigned partition, at least once and in order.

A record's offset is committed only when, in this order:

1. the agent has applied it;
2. its direct output is in Kafka;
3. every key that it put in a backlog has been flushed, and that output is in Kafka.

A partition that is taken over starts from its checkpoint. The records from there to the committed
offset are applied in silence, and those after it produce their output again.

Faust can repeat a record or pass over one, and commits what it passed over. So offsets are checked
here, gaps are read from the topic, and the offsets that count are committed in another group.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from aiokafka import AIOKafkaProducer
from aiokafka.errors import CommitFailedError

from pipeline import metrics
from pipeline.agents.agent import Agent
from pipeline.backlog import Cause
from pipeline.kafka.cluster import Cluster, TrimmedError
from pipeline.kafka.outbox import Outbox, Stamp
from pipeline.kafka.pulse import pulse_of
from pipeline.kafka.records import unseal
from pipeline.pace import PATIENCES, TICK_SECONDS, Pace, Patience
from pipeline.state.partition import PartitionState

COMMIT_SECONDS = 0.2
CHORE_SECONDS = 2.0
RECORDS_PER_CHORE = 1000
# On time, changes are written with each chore, so that no pause is long. When the input is late
# anyway, they gather in a larger cache, which saves reads and brings more rows to each page.
CACHED_ROWS, CACHED_ROWS_WHEN_LATE = 200_000, 1_500_000
LATE_SECONDS = 0.5


@dataclass
class _Partition:
    state: PartitionState
    agent: Agent
    finished: int
    """All that follows from the records before this offset is in Kafka."""

    @property
    def flushed(self) -> int:
        """What `finished` will be, once the output so far is delivered."""
        oldest = self.agent.oldest_offset
        return self.state.position if oldest is None else oldest


class AgentRunner:
    def __init__(
        self, kind: type[Agent], cluster: Cluster, producer: AIOKafkaProducer, folder: Path
    ) -> None:
        self._kind, self._stage = kind, kind.stage
        self._cluster = cluster
        self._producer = producer
        self._folder = folder
        self._outbox = Outbox(cluster.sizes)
        self._pulse = pulse_of(kind.stage)
        self._paces = [Pace(patience, cluster.settings.stall_seconds) for patience in PATIENCES]
        self._is_late = False
        self._assigned: Collection[int] | None = None
        self._partitions: dict[int, _Partition] = {}
        self._deliveries: list[Awaitable[object]] = []
        self._has_work, self._has_progress = asyncio.Event(), asyncio.Event()
        self._was_assigned = asyncio.Event()
        self._lock = asyncio.Lock()

    def assign(self, numbers: Collection[int] | None) -> None:
        """None while the group rebalances."""
        self._assigned = numbers
        self._pulse.own(None)
        self._was_assigned.set()

    async def handle(self, number: int, offset: int, value: bytes, written: float) -> None:
        await self._catch_up(number, offset)
        await self._apply(number, offset, value, written)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for job in (self._settle, self._commit, self._do_chores):
                tasks.create_task(job())
            settings = self._cluster.settings
            tasks.create_task(self._expire(self._kind.expire, settings.retention_days * 86_400))
            tasks.create_task(self._expire(self._kind.lapse, settings.live_hours * 3600))

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """So that output reaches the producer in the order in which it was made.

        An error or a cancellation leaves a change half made, so then no one gets another turn.
        """
        await self._lock.acquire()
        yield
        self._lock.release()

    async def _apply(self, number: int, offset: int, value: bytes, written: float) -> None:
        """Does nothing unless this is the partition's next record."""
        async with self._turn():
            partition = self._partitions.get(number)
            if not partition or partition.state.position != offset:
                return
            record = unseal(value)
            cause = Cause(offset, record.arrived, time.monotonic(), written)
            lateness = time.time() - record.arrived
            for pace in self._paces:
                pace.note_input(cause.now, lateness)
            self._is_late = lateness > LATE_SECONDS
            is_done = offset < partition.finished
            outbox = Outbox(self._cluster.sizes) if is_done else self._outbox
            with partition.state.working():
                size = partition.agent.receive(record, cause, outbox)
                self._limit_cache()
            partition.state.position += 1
            if is_done:
                for backlog in partition.agent.backlogs.values():
                    backlog.clear()
                self._pulse.beat()
            else:
                sender = number if self._kind.is_repeatable else None
                await self._send(Stamp(record.arrived, offset, sender))
                metrics.RECORDS.labels(self._stage.name).inc()
                metrics.count_batch(self._stage.name, size)
                self._has_work.set()
        # Records that are at hand would otherwise give nothing else a turn.
        await asyncio.sleep(0)

    async def _catch_up(self, number: int, end: int) -> None:
        """Restore the partition if need be, and apply what comes before `end` from the topic."""
        while partition := self._partitions.get(number) or await self._restore(number):
            state = partition.state
            try:
                async for record in self._cluster.read(state.input, state.position, end):
                    await self._apply(number, record.offset, record.value, record.timestamp / 1000)
                return
            except TrimmedError:
                # Another worker has had the partition meanwhile, and left a checkpoint.
                await self._drop(number)

    async def _restore(self, number: int) -> _Partition | None:
        async with self._turn():
            if number not in self._partitions and number in (self._assigned or ()):
                cluster, stage = self._cluster, self._stage
                state = await PartitionState.restore(cluster, stage, number, self._folder)
                committed, _ = (await cluster.committed(stage)).get(state.input, (0, ""))
                finished = max(committed, state.position)
                self._partitions[number] = _Partition(state, self._kind(state.database), finished)
            return self._partitions.get(number)

    async def _drop(self, number: int) -> None:
        async with self._turn():
            if partition := self._partitions.pop(number, None):
                partition.state.discard()

    async def _settle(self) -> None:
        """Flush the keys that are due, and note which records are finished."""
        while await self._has_work.wait():
            async with self._turn():
                for pace in self._paces:
                    if pace.is_due(started := time.monotonic()):
                        for partition in self._partitions.values():
                            await self._flush(partition, pace.patience, started)
                        pace.note_round(started, time.monotonic())
                ends = [(partition, partition.flushed) for partition in self._partitions.values()]
                deliveries, self._deliveries = self._deliveries, []
                if all(partition.agent.oldest_offset is None for partition, _ in ends):
                    self._has_work.clear()
            await asyncio.gather(*deliveries)
            for partition, end in ends:
                if end > partition.finished:
                    partition.finished = end
                    self._has_progress.set()
            self._report_size()
            await asyncio.sleep(TICK_SECONDS)

    async def _flush(self, partition: _Partition, patience: Patience, now: float) -> None:
        agent, sequence = partition.agent, partition.state.position - 1
        due = agent.backlogs[patience].take_due(now)
        stamp = Stamp(min((cause.arrived for cause in due.values()), default=0), sequence)
        for key, cause in due.items():
            agent.flush(patience, key, cause, sequence, self._outbox)
            self._limit_cache()
            if self._outbox.is_full:
                await self._send(stamp)
                self._pulse.beat()
                await asyncio.sleep(0)
        await self._send(stamp)

    async def _commit(self) -> None:
        async with self._cluster.consumer(self._stage) as consumer:
            consumer.assign(self._cluster.partitions(*self._stage.inputs))
            consumer.pause(*consumer.assignment())
            while await self._has_progress.wait():
                self._has_progress.clear()
                if offsets := {p.state.input: p.finished for p in self._partitions.values()}:
                    # Refused while the group has a member. The next chores try again.
                    with suppress(CommitFailedError):
                        await consumer.commit(offsets)
                await asyncio.sleep(COMMIT_SECONDS)

    async def _do_chores(self) -> None:
        while True:
            before = {number: p.state.position for number, p in self._partitions.items()}
            with suppress(TimeoutError):
                await asyncio.wait_for(self._was_assigned.wait(), CHORE_SECONDS)
            if self._was_assigned.is_set():
                await self._follow_assignment()
            async with self._turn():
                for partition in self._partitions.values():
                    if not self._is_late:
                        partition.state.database.write()
                    await partition.state.tend(partition.finished)
            # A worker that was paused may have committed an earlier offset.
            self._has_progress.set()
            if before == {number: p.state.position for number, p in self._partitions.items()}:
                await self._read_what_faust_left()

    async def _follow_assignment(self) -> None:
        self._was_assigned.clear()
        if (numbers := self._assigned) is None:
            return
        for number in self._partitions.keys() - set(numbers):
            await self._drop(number)
        for number in numbers:
            if partition := await self._restore(number):
                await self._catch_up(number, partition.finished)
        if not self._was_assigned.is_set():
            self._report_size()
            self._pulse.own([partition.state.input for partition in self._partitions.values()])
            metrics.STAGE_READY.labels(self._stage.name).set(1)

    async def _read_what_faust_left(self) -> None:
        for place, end in (await self._cluster.ends(*self._stage.inputs)).items():
            if partition := self._partitions.get(place.partition):
                limit = partition.state.position + RECORDS_PER_CHORE
                await self._catch_up(place.partition, min(end, limit))

    async def _expire(self, ask: Callable[[Agent, float, Outbox], None], retention: float) -> None:
        while True:
            # Soon at first, for a `serve` that never runs for long.
            await asyncio.sleep(min(retention / 10, 60))
            async with self._turn():
                for partition in self._partitions.values():
                    ask(partition.agent, time.time() - retention, self._outbox)
                await self._send(Stamp(time.time()))
                self._has_work.set()
            await asyncio.sleep(min(retention / 10, 3600))

    async def _send(self, stamp: Stamp) -> None:
        self._deliveries += await self._outbox.send(self._cluster, self._producer, stamp)

    def _limit_cache(self) -> None:
        databases = [partition.state.database for partition in self._partitions.values()]
        limit = CACHED_ROWS_WHEN_LATE if self._is_late else CACHED_ROWS
        if sum(database.held for database in databases) > limit:
            for database in databases:
                database.spill()

    def _report_size(self) -> None:
        self._kind.size_metric.set(sum(p.agent.size for p in self._partitions.values()))
