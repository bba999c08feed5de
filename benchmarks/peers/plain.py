"""The plain stack: Faust one event at a time, transformers in fp32 and DGL, a process per stage.

python -m benchmarks.peers.plain cascades|opinions|scorer
"""

import asyncio
import sys
import time
from collections.abc import Callable, Iterable

import faust
import uvloop
from aiokafka.admin import NewTopic
from msgspec.msgpack import Decoder
from msgspec.structs import replace

from benchmarks.peers.stages import HISTORIES, SHARES, Cascades, Message, Opinions, Store, on_label
from models.cascade import CascadeView
from pipeline.backlog import Cause, rest_after
from pipeline.kafka.cluster import connect
from pipeline.kafka.records import partition_of, seal, unseal
from pipeline.kafka.topology import MAX_RECORD_BYTES, SNAPSHOTS
from pipeline.processes import collect_garbage_rarely
from pipeline.settings import load_settings
from topics.catalog import LABELS, POSTS, VERDICTS
from topics.codec import encode

Handler = Callable[[str, bytes, float], Iterable[Message] | None]


class Stage:
    def __init__(self, name: str) -> None:
        self.settings = settings = load_settings()
        self.app = faust.App(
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
        self.topics = {
            topic: self.app.topic(settings.topic_prefix + topic)
            for topic in (POSTS.name, LABELS.name, SHARES, HISTORIES, SNAPSHOTS.name, VERDICTS.name)
        }

    def store(self) -> Store:
        table = self.app.Table("journal", key_type=str, value_type=bytes)
        return Store(table.get, table.__setitem__)

    def on(self, topic: str, handle: Handler) -> None:
        @self.app.agent(self.topics[topic], name=topic)
        async def consume(stream: faust.StreamT[bytes]) -> None:
            async for event in stream.events():
                arrived = event.message.timestamp
                await self._send(handle(event.key.decode(), event.value, arrived) or (), arrived)

    async def run(self, flush: Callable[[], Iterable[Message]]) -> None:
        await self._create_topics()
        await self.app.start()
        while not self.app.crashed:
            started = time.monotonic()
            await self._send(list(flush()))
            await asyncio.sleep(rest_after(time.monotonic() - started))

    async def _create_topics(self) -> None:
        """Beforehand, since Faust's producer can spin for ever on a topic made after its start."""
        changelogs = [table.changelog_topic for table in self.app.tables.values()]
        topics = [self.topics[SHARES], self.topics[HISTORIES], *changelogs]
        async with connect(self.settings) as cluster:
            size = self.settings.partitions
            await cluster.admin.create_topics(
                [NewTopic(t.get_topic_name(), size, 1) for t in topics]
            )

    async def _send(self, messages: Iterable[Message], caused: float | None = None) -> None:
        for topic, key, value, arrived in messages:
            # As in `posts`, so that a cascade's histories and posts share a table's partition.
            partition = partition_of(key, self.settings.partitions)
            await self.topics[topic].send(
                key=key.encode(), value=value, partition=partition, timestamp=arrived or caused
            )


async def run_cascades(stage: Stage) -> None:
    cascades, store = Cascades(), stage.store()
    stage.on(POSTS.name, lambda _, *event: cascades.on_post(*event, store))
    stage.on(HISTORIES, lambda _, *event: cascades.on_history(*event, store))
    await stage.run(cascades.flush)


async def run_opinions(stage: Stage) -> None:
    opinions, store = Opinions(), stage.store()
    stage.on(SHARES, lambda *event: opinions.on_share(*event, store))
    await stage.run(opinions.flush)


async def run_scorer(stage: Stage) -> None:
    import torch

    from models.tables import IN_MEMORY
    from models.text.encoder import TextEncoder
    from models.text.runtimes import torch_runtime
    from pipeline.scoring.board import Board
    from pipeline.scoring.loading import load_version
    from pipeline.scoring.verdicts import to_verdict
    from pipeline.store import ModelStore

    # With more, its threads spin on the cores that the other stages need.
    torch.set_num_threads(1)
    settings, cpu = replace(stage.settings, backend="dgl"), torch.device("cpu")
    version, wanted = ModelStore(settings).history()[0], settings.for_training().encoder
    in_fp32 = torch_runtime(wanted.name, cpu, torch.float32)
    detector = load_version(
        version, settings, TextEncoder(wanted, settings.cache, cpu, None, in_fp32)
    )
    board, decode = Board(detector, version, IN_MEMORY, {}), Decoder(CascadeView).decode

    def publish(with_members: bool) -> list[Message]:
        judgements, _, _ = board.take(time.monotonic(), with_members)
        verdicts = (to_verdict(judgement, version, time.time_ns()) for judgement in judgements)
        return [Message(VERDICTS.name, verdict.id, encode(verdict)) for verdict in verdicts]

    def on_snapshot(root: str, value: bytes, _: float) -> list[Message]:
        snapshot = unseal(value)
        (reading,) = detector.read_all([decode(snapshot.content)])
        record = unseal(seal((version, reading), snapshot.arrived, snapshot.sequence))
        board.add([(root, record)], Cause(0, 0, time.monotonic(), time.time()), is_new=True)
        return publish(with_members=False)

    stage.on(SNAPSHOTS.name, on_snapshot)
    # Here because a worker's topics must all have a table's number of partitions, or it no table.
    stage.on(LABELS.name, lambda _, value, __: on_label(value))
    await stage.run(lambda: publish(with_members=True))


async def main(name: str) -> None:
    await {"cascades": run_cascades, "opinions": run_opinions, "scorer": run_scorer}[name](
        Stage(name)
    )


if __name__ == "__main__":
    collect_garbage_rarely()
    uvloop.run(main(sys.argv[1]))
