"""Validates `posts` and `labels`, and passes them on in batches."""

import asyncio
import time
from datetime import UTC, datetime

from aiokafka import ConsumerRecord

from pipeline import metrics
from pipeline.kafka.cluster import Cluster
from pipeline.kafka.group import join
from pipeline.kafka.outbox import Outbox, Stamp
from pipeline.kafka.records import Labelled, Labels, seal
from pipeline.kafka.topology import INTAKE, ROOT_INPUT
from pipeline.nodes import to_node
from topics.catalog import DEAD_LETTERS, LABELS, POSTS
from topics.codec import MessageError, decode_label, decode_post, encode
from topics.messages import DeadLetter

BATCH_SIZE = 4096
BATCH_DEADLINE = 0.1
KEPT_BYTES = 1 << 20


async def run_intake(cluster: Cluster) -> None:
    outbox = Outbox(cluster.sizes)
    posts_topic = cluster.name(POSTS)
    for topic in INTAKE.inputs:
        metrics.DEAD_LETTERS.labels(topic.name).inc(0)
    async with cluster.producer() as producer, join(cluster, INTAKE) as member:
        while True:
            await member.commit(await member.progress())
            records = await member.fetch(BATCH_SIZE, BATCH_DEADLINE)
            if not records:
                continue
            nodes, labels, deliveries = outbox.batch(ROOT_INPUT, 0), [], []
            for record in records:
                try:
                    if record.topic == posts_topic:
                        nodes.append(to_node(decode_post(record.value)))
                    else:
                        labels.append(_read_label(record))
                except MessageError as error:
                    letter = encode(_dead_letter(record, str(error)))
                    deliveries.append(await producer.send(cluster.name(DEAD_LETTERS), letter))
                    metrics.DEAD_LETTERS.labels(record.topic.removeprefix(cluster.prefix)).inc()
            metrics.ACCEPTED.labels(POSTS.name).inc(len(nodes))
            metrics.ACCEPTED.labels(LABELS.name).inc(len(labels))
            metrics.count_batch(INTAKE.name, len(records))

            arrived = min(record.timestamp for record in records) / 1000
            if labels:
                outbox.add_record(ROOT_INPUT, "", seal(Labels(labels), arrived))
            deliveries += await outbox.send(cluster, producer, Stamp(arrived))
            await asyncio.gather(*deliveries)


def _read_label(record: ConsumerRecord) -> Labelled:
    label = decode_label(record.value)
    # A label dated in the future must not outrank the corrections that follow it.
    arrived = record.timestamp / 1000
    moment = min(label.time.timestamp(), arrived) if label.time else arrived
    return Labelled(label.id, label.label, (moment, record.offset))


def _dead_letter(record: ConsumerRecord, reason: str) -> DeadLetter:
    return DeadLetter(
        topic=record.topic,
        partition=record.partition,
        offset=record.offset,
        reason=reason[:1000],
        key=record.key and record.key[:KEPT_BYTES],
        value=record.value and record.value[:KEPT_BYTES],
        truncated=max(len(record.key or b""), len(record.value or b"")) > KEPT_BYTES,
        time=datetime.fromtimestamp(min(max(record.timestamp / 1000, 0), time.time()), UTC),
    )
