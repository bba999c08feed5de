"""The plain stack: Faust one event at a time, with changelogged tables and a process per stage.

python -m benchmarks.peers.plain roots|cascades|lean-cascades|opinions|scorer
"""

import asyncio
import sys
import time
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Protocol

import faust
import uvloop
from aiokafka.admin import NewTopic

from benchmarks.peers import stages
from benchmarks.peers.stages import CHANGES, SHARES, Cascades, Event, Message, Opinions, Roots
from pipeline.kafka.cluster import connect
from pipeline.kafka.records import partition_of
from pipeline.kafka.topology import MAX_RECORD_BYTES, SNAPSHOTS
from pipeline.pace import TICK_SECONDS, Pace
from pipeline.processes import collect_garbage_rarely
from pipeline.settings import load_settings
from topics.catalog import LABELS, POSTS, VERDICTS


class Flushing(Protocol):
    pace: Pace

    def flush(self) -> Iterable[Message]: ...


class Stage:
    def __init__(self, name: str) -> None:
        self.settings = settings = load_settings()
        self._app = faust.App(
            f"{settings.topic_prefix}plain-{name}",
            broker=f"kafka://{settings.broker}",
            env_prefix="RUMORLINE_FAUST_",
            datadir=(settings.state or settings.home) / name,
            key_serializer="raw",
            value_serializer="raw",
            web_enabled=False,
            topic_partitions=settings.partitions,
            topic_disable_leader=True,
            producer_linger=0.02,
            producer_max_request_size=MAX_RECORD_BYTES,
        )
        self._topics = {
            topic: self._app.topic(settings.topic_prefix + topic)
            for topic in (POSTS.name, LABELS.name, CHANGES, SHARES, SNAPSHOTS.name, VERDICTS.name)
        }

    def on_value(self, topic: str, handle: Callable[[bytes], list[Message]]) -> None:
        self._on_record(topic, lambda record: handle(record.value))

    def on_event(
        self, topic: str, handle: Callable[[Event], list[Message]], by_partition: bool = False
    ) -> None:
        table = self._table

        def with_state(record: faust.types.Message) -> list[Message]:
            key = str(record.partition) if by_partition else record.key.decode()
            return handle(Event(key, record.value, record.timestamp, table.get, table.__setitem__))

        self._on_record(topic, with_state)

    async def run(self, *rounds: Flushing) -> None:
        await self._create_topics()
        await self._app.start()
        while not self._app.crashed:
            for logic in rounds:
                if logic.pace.is_due(started := time.monotonic()):
                    await self._send(list(logic.flush()))
                    logic.pace.note_round(started, time.monotonic())
            await asyncio.sleep(TICK_SECONDS)

    @cached_property
    def _table(self) -> faust.Table:
        return self._app.Table("journal", key_type=str, value_type=bytes)

    def _on_record(
        self, topic: str, handle: Callable[[faust.types.Message], list[Message]]
    ) -> None:
        @self._app.agent(self._topics[topic], name=topic)
        async def consume(stream: faust.StreamT[bytes]) -> None:
            async for event in stream.events():
                await self._send(handle(event.message))

    async def _create_topics(self) -> None:
        """Beforehand, since Faust's producer can spin for ever on a topic made after its start."""
        changelogs = [table.changelog_topic for table in self._app.tables.values()]
        names = [
            t.get_topic_name() for t in (self._topics[CHANGES], self._topics[SHARES], *changelogs)
        ]
        async with connect(self.settings) as cluster:
            await cluster.admin.create_topics(
                [NewTopic(n, self.settings.partitions, 1) for n in names]
            )

    async def _send(self, messages: Iterable[Message]) -> None:
        for topic, key, value, arrived in messages:
            # As in `posts`, so that all of a cascade's events share a table's partition.
            partition = partition_of(key, self.settings.partitions)
            await self._topics[topic].send(
                key=key.encode(), value=value, partition=partition, timestamp=arrived
            )


async def main(name: str) -> None:
    stage = Stage(name)
    match name:
        case "roots":
            stage.on_event(POSTS.name, Roots().on_post, by_partition=True)
            await stage.run()
        case "opinions":
            stage.on_event(SHARES, (opinions := Opinions()).on_share)
            await stage.run(opinions.rounds)
        case "scorer":
            from benchmarks.peers.plain_scorer import Scorer  # Only this process needs torch.

            stage.on_value(SNAPSHOTS.name, (scorer := Scorer(stage.settings)).on_snapshot)
            # A Faust app with a table wants as many partitions in every topic that it reads.
            stage.on_value(LABELS.name, stages.on_label)
            await stage.run(scorer)
        case _:
            stage.on_event(CHANGES, (cascades := Cascades(sends_crowds=False)).on_change)
            if name == "lean-cascades":
                stage.on_event(POSTS.name, cascades.on_post)
            await stage.run(*cascades.rounds)


if __name__ == "__main__":
    collect_garbage_rarely()
    uvloop.run(main(sys.argv[1]))
