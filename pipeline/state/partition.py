"""One partition's state: its latest checkpoint, brought up to date from the stage's input.

A checkpoint takes these steps, while the owner goes on working:

1. The database is frozen at the owner's position.
2. The owner finishes all output that follows from the records before that.
3. The file is saved to Kafka.
4. Earlier checkpoints, and the input before that position, are deleted.
"""

import asyncio
import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from aiokafka import TopicPartition
from aiokafka.errors import KafkaError

from pipeline import metrics
from pipeline.errors import UserError
from pipeline.kafka.cluster import Cluster, TrimmedError
from pipeline.kafka.pulse import pulse_of
from pipeline.kafka.records import seal
from pipeline.kafka.topology import CHECKPOINTS, Stage
from pipeline.state.checkpoints import Checkpoints
from pipeline.state.database import Database

log = logging.getLogger(__name__)


# A partition that has been idle this long writes and empties its cache.
IDLE_SECONDS = 10
# A checkpoint is due when recovery would take this long, and ten times what the last one took.
REPLAY_SECONDS = 10
RETRY_SECONDS = 5


class PartitionState:
    def __init__(self, cluster: Cluster, stage: Stage, number: int) -> None:
        (source,) = stage.inputs
        self.input = TopicPartition(cluster.name(source), number)
        self.position = 0
        """The next record to apply. The owner keeps this up to date."""
        self.database: Database
        self._cluster, self._stage = cluster, stage
        self._beat = pulse_of(stage).beat
        place = TopicPartition(cluster.name(CHECKPOINTS[source]), number)
        self._checkpoints = Checkpoints(cluster, place, self._beat)
        self._vacuumed = self._work = self._cost = self._retry = 0.0
        self._worked = time.monotonic()
        self._is_owed = False
        """Whether the last vacuum has yet to reach a checkpoint."""
        self._frozen_at: int | None = None
        self._saving: asyncio.Task[None] | None = None
        self._in_use = threading.Lock()
        self._bytes = 0
        for result in ("saved", "failed"):
            metrics.CHECKPOINTS.labels(stage.name, result).inc(0)

    @classmethod
    async def restore(cls, cluster: Cluster, stage: Stage, number: int, folder: Path) -> Self:
        state = cls(cluster, stage, number)
        path = folder / f"{stage.name}-{number}-{secrets.token_hex(4)}.sqlite"
        while True:
            # Asked first, since the input is trimmed only after the checkpoint that allows it.
            start, _ = await cluster.span(state.input)
            if manifest := await state._checkpoints.load(path):
                state.position, state._vacuumed = manifest.offset, manifest.vacuumed
            start_now, end = await cluster.span(state.input)
            if not start <= state.position <= end:
                raise UserError(
                    f"{state.input.topic} and its checkpoints do not belong together, so one was "
                    "deleted or has expired: replay into a new `topic_prefix`"
                )
            if start_now <= state.position:
                state.database = Database(path)
                return state

    @contextmanager
    def working(self) -> Iterator[None]:
        """Around work that a recovery would have to repeat."""
        started = time.thread_time()
        yield
        self._work += time.thread_time() - started
        self._worked = time.monotonic()

    async def in_thread[Result](self, job: Callable[[], Result], is_long: bool = False) -> Result:
        """Use the database off the event loop. A job that `is_long` counts as progress."""

        def locked() -> Result:
            with self._in_use:
                return job()

        task = asyncio.create_task(asyncio.to_thread(locked))
        while is_long and not (await asyncio.wait([task], timeout=1))[0]:
            self._beat()
        return await task

    async def tend(self, finished: int) -> None:
        """Take the next step, if one is due. Nothing else may use the database meanwhile."""
        now = time.monotonic()
        if self._saving:
            if self._saving.done():
                self._saving.result()
                self._saving = self._frozen_at = None
                self.database.thaw()
        elif self._frozen_at is not None:
            if finished >= self._frozen_at:
                self._saving = asyncio.create_task(self._save(self._frozen_at))
        elif now > self._retry:
            if time.time() - self._vacuumed > self._cluster.settings.checkpoint_hours * 3600:
                await self.in_thread(self.database.vacuum, is_long=True)
                self._vacuumed, self._is_owed = time.time(), True
            if self._is_owed or self._work > max(REPLAY_SECONDS, 10 * self._cost):
                self.database.freeze()
                self._frozen_at = self.position
        if self.database.held and now - self._worked > IDLE_SECONDS:
            self.database.spill()
        self._report_size(self.database.path.stat().st_size)

    def discard(self) -> None:
        if self._saving:
            self._saving.cancel()
        with self._in_use:
            self.database.delete()
        self._report_size(0)

    def _report_size(self, size: int) -> None:
        metrics.STATE_BYTES.labels(self._stage.name).inc(size - self._bytes)
        self._bytes = size

    async def _save(self, offset: int) -> None:
        started, work = time.monotonic(), self._work
        try:
            if await self._checkpoints.save(self.database.path, offset, self._vacuumed):
                # Kafka frees only whole segments, and starts a new one only when it is written to.
                async with self._cluster.producer() as producer:
                    topic, partition = self.input
                    await producer.send_and_wait(topic, seal([], time.time()), None, partition)
                await self._cluster.trim(self.input, offset)
                self._is_owed, self._cost = False, time.monotonic() - started
                self._work -= work
                metrics.CHECKPOINTS.labels(self._stage.name, "saved").inc()
                return
        except (KafkaError, TrimmedError) as error:
            log.warning("A checkpoint of %s failed, and will be tried again: %s", self.input, error)
        metrics.CHECKPOINTS.labels(self._stage.name, "failed").inc()
        self._retry = time.monotonic() + RETRY_SECONDS + 10 * (time.monotonic() - started)
