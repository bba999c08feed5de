"""Quix Streams with RocksDB and changelogs, a process per stage. Our scorer reads its snapshots.

python -m benchmarks.peers.quix cascades|opinions
"""

import sys
import threading
import time
from collections.abc import Callable, Iterable

from quixstreams import Application, State, message_context
from quixstreams.models import Serializer, Topic, TopicConfig

from benchmarks.peers.stages import HISTORIES, SHARES, Cascades, Message, Opinions, Store, on_label
from pipeline.backlog import rest_after
from pipeline.kafka.topology import MAX_RECORD_BYTES, SNAPSHOTS
from pipeline.processes import collect_garbage_rarely
from pipeline.settings import load_settings
from topics.catalog import LABELS, POSTS


class ValueOf(Serializer):
    def __call__(self, message: Message, ctx: object) -> bytes:
        return message.value


FORMATS = {
    "key_deserializer": "str",
    "key_serializer": "str",
    "value_deserializer": "bytes",
    "value_serializer": ValueOf(),
}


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
        config = TopicConfig(settings.partitions, replication_factor=1)
        self.topics: dict[str, Topic] = {
            topic: self.app.topic(settings.topic_prefix + topic, config=config, **FORMATS)
            for topic in (POSTS.name, LABELS.name, SHARES, HISTORIES, SNAPSHOTS.name)
        }
        self.lock = threading.Lock()

    def run(self, flush: Callable[[], Iterable[Message]]) -> None:
        """Quix has no timers, so a thread sends what is due."""
        threading.Thread(target=self._keep_flushing, args=[flush], daemon=True).start()
        self.app.run()

    def _keep_flushing(self, flush: Callable[[], Iterable[Message]]) -> None:
        with self.app.get_producer() as producer:
            while True:
                with self.lock:
                    started = time.monotonic()
                    for topic, key, value, arrived in flush():
                        producer.produce(
                            self.topics[topic].name,
                            value,
                            key,
                            timestamp=int((arrived or 0) * 1000),
                        )
                    rest = rest_after(time.monotonic() - started)
                time.sleep(rest)


def run_cascades(stage: Stage) -> None:
    cascades, topics, read = Cascades(), stage.topics, stage.app.dataframe
    posts = topics[POSTS.name].name

    def handle(
        value: bytes, _key: str, millis: int, _headers: object, state: State
    ) -> list[Message]:
        on_event = cascades.on_post if message_context().topic == posts else cascades.on_history
        with stage.lock:
            return on_event(value, millis / 1000, Store(state.get_bytes, state.set_bytes))

    events = read(topics[POSTS.name]).concat(read(topics[HISTORIES]))
    shares = events.apply(handle, stateful=True, expand=True, metadata=True)
    labels = read(topics[LABELS.name]).apply(on_label, expand=True)
    for messages in (shares, labels):
        messages.to_topic(topics[SHARES], key=lambda message: message.key)
    stage.run(cascades.flush)


def run_opinions(stage: Stage) -> None:
    opinions = Opinions()

    def handle(value: bytes, key: str, millis: int, _headers: object, state: State) -> None:
        with stage.lock:
            opinions.on_share(key, value, millis / 1000, Store(state.get_bytes, state.set_bytes))

    stage.app.dataframe(stage.topics[SHARES]).update(handle, stateful=True, metadata=True)
    stage.run(opinions.flush)


if __name__ == "__main__":
    collect_garbage_rarely()
    {"cascades": run_cascades, "opinions": run_opinions}[sys.argv[1]](Stage(sys.argv[1]))
