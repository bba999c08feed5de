"""Reading `dead-letters`, and sending mended messages back to where they came from."""

from collections.abc import AsyncIterator
from datetime import datetime

import msgspec
from aiokafka import AIOKafkaProducer, ConsumerRecord
from msgspec import Struct
from msgspec.structs import replace

from pipeline.kafka.cluster import Cluster
from pipeline.kafka.topology import REDRIVEN
from topics.catalog import DEAD_LETTERS, LABELS, POSTS, Topic
from topics.codec import MessageError, decode_label, decode_post, encode
from topics.messages import DeadLetter

CYCLE = "a cycle: its parents lead back to it, and none of them names a `root`"

_decode = msgspec.json.Decoder(DeadLetter).decode


class Letter(Struct, frozen=True):
    """A dead letter for people: `text` is the message, with `\\xNN` for what is not UTF-8."""

    id: str
    topic: str
    time: datetime
    reason: str
    truncated: bool
    text: str


async def open_letters(cluster: Cluster) -> AsyncIterator[Letter]:
    """Each once, oldest first, without those that were re-driven."""
    seen = {record.key.decode() async for record in _read_all(cluster, REDRIVEN)}
    async for record in _read_all(cluster, DEAD_LETTERS):
        try:
            found = _decode(record.value or b"")
        except msgspec.DecodeError, RecursionError:
            continue  # Not ours.
        topic = found.topic if found.partition < 0 else found.topic.removeprefix(cluster.prefix)
        letter_id = f"{topic}:{found.partition}:{found.offset}"
        if found.partition < 0:
            letter_id += f":{(found.key or b'').decode(errors='replace')}"
        if letter_id not in seen:
            seen.add(letter_id)
            text = (found.value or b"").decode(errors="backslashreplace")
            yield Letter(letter_id, topic, found.time, found.reason, found.truncated, text)


async def redrive(cluster: Cluster, producer: AIOKafkaProducer, letter: Letter) -> None:
    """Raises `MessageError` if it would be refused again."""
    raw = letter.text.encode()
    if letter.topic == LABELS.name:
        label = decode_label(raw)
        # Dated now, it would outrank the corrections that were sent after it.
        raw = encode(replace(label, time=min(label.time or letter.time, letter.time)))
    elif letter.topic == POSTS.name:
        decode_post(raw)
    else:
        raise MessageError("`topic` must be posts or labels")
    await producer.send_and_wait(cluster.prefix + letter.topic, raw)
    await producer.send_and_wait(cluster.name(REDRIVEN), b"1", letter.id.encode())


async def _read_all(cluster: Cluster, topic: Topic) -> AsyncIterator[ConsumerRecord]:
    for place in cluster.partitions(topic):
        async for record in cluster.read(place, *await cluster.span(place)):
            yield record
