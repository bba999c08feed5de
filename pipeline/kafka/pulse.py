"""Whether a stage in this process is getting on with its work, for `serve` to watch."""

import asyncio
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache

from aiokafka import TopicPartition
from aiokafka.errors import KafkaError

from pipeline import metrics
from pipeline.kafka.cluster import Cluster
from pipeline.kafka.topology import Stage


class Pulse:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._owned: Collection[TopicPartition] | None = ()
        self._last_committed: dict[TopicPartition, int] = {}

    def own(self, partitions: Collection[TopicPartition] | None) -> None:
        """None while it waits for its group to give it some."""
        self._owned = partitions

    def beat(self) -> None:
        """Also for long work that moves no offset."""
        metrics.PROGRESS.labels(self._stage.name).set_to_current_time()

    def check(self, committed: dict[TopicPartition, int], ends: dict[TopicPartition, int]) -> None:
        """Beat if each partition is caught up, or has advanced since the last such beat."""
        if self._owned is not None and all(
            (offset := committed.get(place, 0)) >= ends[place]
            or offset != self._last_committed.get(place, 0)
            for place in self._owned
        ):
            self._last_committed = committed
            self.beat()


@cache
def pulse_of(stage: Stage) -> Pulse:
    return Pulse(stage)


async def take_pulses(cluster: Cluster, stages: Sequence[Stage]) -> None:
    """The broker is the judge, so a client that has silently stopped cannot look well."""
    inputs = cluster.partitions(*(topic for stage in stages for topic in stage.inputs))
    # To this consumer, a producer's open transaction is not work that waits.
    async with cluster.consumer() as consumer:
        while True:
            with suppress(KafkaError):
                ends = await consumer.end_offsets(inputs)
                for stage in stages:
                    found = await cluster.committed(stage)
                    committed = {place: offset for place, (offset, _) in found.items()}
                    pulse_of(stage).check(committed, ends)
            await asyncio.sleep(min(cluster.settings.stall_seconds / 20, 10))
