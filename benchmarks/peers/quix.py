"""Quix Streams with RocksDB and changelogs, a process per stage. Our scorer reads its snapshots.

python -m benchmarks.peers.quix roots|cascades|lean-cascades|opinions
"""

import sys
import threading
import time
from collections.abc import Callable
from itertools import cycle

from quixstreams import Application, State, message_context
from quixstreams.dataframe import StreamingDataFrame
from quixstreams.models import Deserializer, SerializationContext, Serializer, TopicConfig

from benchmarks.peers import stages
from benchmarks.peers.stages import (
    CHANGES,
    SHARES,
    Cascades,
    Event,
    Message,
    Opinions,
    Roots,
    Rounds,
)
from pipeline.kafka.topology import MAX_RECORD_BYTES, SNAPSHOTS
from pipeline.pace import TICK_SECONDS
from pipeline.processes import collect_garbage_rarely
from pipeline.settings import load_settings
from topics.catalog import LABELS, POSTS


class ValueOf(Serializer):
    def __call__(self, message: Message, ctx: SerializationContext) -> bytes:
        return message.value


class OneKey(Deserializer):
    """Quix keeps state by partition and key."""

    def __call__(self, value: bytes, ctx: SerializationContext) -> str:
        return "all"


class Stage:
    def __init__(self, name: str) -> None:
        settings = load_settings()
        self.app = Application(
            settings.broker,
            consumer_group=f"{settings.topic_prefix}quix-{name}",
            auto_offset_reset="earliest",
            state_dir=(settings.state or settings.home) / name,
            loglevel="WARNING",
            consumer_poll_timeout=0.1,
            producer_extra_config={
                # CRC-32, as in `posts`.
                "partitioner": "consistent_random",
                "linger.ms": 20,
                "message.max.bytes": MAX_RECORD_BYTES,
            },
        )
        self.topics = {
            topic: self.app.topic(
                settings.topic_prefix + topic,
                key_deserializer=OneKey() if (name, topic) == ("roots", POSTS.name) else "str",
                key_serializer="str",
                value_deserializer="bytes",
                value_serializer=ValueOf(),
                config=TopicConfig(settings.partitions, replication_factor=1),
            )
            for topic in (POSTS.name, LABELS.name, CHANGES, SHARES, SNAPSHOTS.name)
        }
        self._lock = threading.Lock()

    def read(self, topic: str) -> StreamingDataFrame:
        return self.app.dataframe(self.topics[topic])

    def write(self, messages: StreamingDataFrame, topic: str) -> None:
        messages.to_topic(self.topics[topic], key=lambda message: message.key)

    def handle(
        self, records: StreamingDataFrame, on_event: Callable[[Event], list[Message]]
    ) -> StreamingDataFrame:
        def with_state(value: bytes, key: str, millis: int, _: object, state: State) -> object:
            with self._lock:
                return on_event(Event(key, value, millis / 1000, state.get_bytes, state.set_bytes))

        return records.apply(with_state, stateful=True, expand=True, metadata=True)

    def flush_in_background(self, *rounds: Rounds) -> None:
        """Quix has no timers."""
        threading.Thread(target=self._keep_flushing, args=rounds, daemon=True).start()

    def _keep_flushing(self, *rounds: Rounds) -> None:
        with self.app.get_producer() as producer:
            for logic in cycle(rounds):
                time.sleep(TICK_SECONDS / len(rounds))
                if logic.pace.is_due(started := time.monotonic()):
                    with self._lock:
                        for topic, key, value, arrived in logic.flush():
                            millis = int(arrived * 1000)
                            producer.produce(self.topics[topic].name, value, key, timestamp=millis)
                    logic.pace.note_round(started, time.monotonic())


def add_roots(stage: Stage) -> None:
    roots = Roots()

    def on_post(event: Event) -> list[Message]:
        return roots.on_post(Event(str(message_context().partition), *event[1:]))

    stage.write(stage.handle(stage.read(POSTS.name), on_post), CHANGES)


def add_cascades(stage: Stage, is_lean: bool) -> None:
    cascades, records = Cascades(sends_crowds=True), stage.read(CHANGES)
    posts = stage.topics[POSTS.name].name

    def on_either(event: Event) -> list[Message]:
        return (cascades.on_post if message_context().topic == posts else cascades.on_change)(event)

    if is_lean:
        stage.write(stage.handle(records.concat(stage.read(POSTS.name)), on_either), SHARES)
    else:
        stage.write(stage.handle(records, cascades.on_change), SHARES)
    stage.write(stage.read(LABELS.name).apply(stages.on_label, expand=True), SHARES)
    stage.flush_in_background(*cascades.rounds)


def add_opinions(stage: Stage) -> None:
    opinions = Opinions()
    stage.handle(stage.read(SHARES), opinions.on_share)
    stage.flush_in_background(opinions.rounds)


def main(name: str) -> None:
    collect_garbage_rarely()
    stage = Stage(name)
    match name:
        case "roots":
            add_roots(stage)
        case "opinions":
            add_opinions(stage)
        case _:
            add_cascades(stage, is_lean=name == "lean-cascades")
    stage.app.run()


if __name__ == "__main__":
    main(sys.argv[1])
