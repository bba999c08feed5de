"""The archiver: from `posts` and `labels` to Parquet, each record once."""

import asyncio
import logging
import secrets
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from aiokafka import ConsumerRecord, TopicPartition

from pipeline import metrics
from pipeline.archive.segments import SegmentWriter
from pipeline.archive.tables import Row, to_table
from pipeline.kafka.cluster import Cluster
from pipeline.kafka.group import Member, join
from pipeline.kafka.records import seal
from pipeline.kafka.topology import ARCHIVED, ARCHIVER
from pipeline.storage import Folder
from topics.catalog import POSTS
from topics.codec import MessageError, decode_label, decode_post
from topics.messages import Label, Post

log = logging.getLogger(__name__)

BATCH_SIZE = 50_000
BATCH_DEADLINE = 2.0


@dataclass(frozen=True)
class _Stream:
    """One life of a partition. Its name is kept with the committed offset, and so ends with it."""

    topic: str
    name: str
    writer: SegmentWriter

    def write(self, records: Sequence[ConsumerRecord]) -> str:
        """Returns the file's path within its topic's folder."""
        kind, decode = (Post, decode_post) if self.topic == POSTS.name else (Label, decode_label)
        rows = []
        for record in records:
            with suppress(MessageError):  # Intake sends it to `dead-letters`.
                rows.append(Row(decode(record.value), record.timestamp, record.offset))
        file = self.writer.append(to_table(kind, rows), records[0].offset, records[-1].offset + 1)
        metrics.ARCHIVED.labels(self.topic).inc(len(rows))
        return f"{self.name}/{file}"


async def run_archiver(cluster: Cluster, archive: Folder) -> None:
    for topic in ARCHIVER.inputs:
        metrics.ARCHIVED.labels(topic.name).inc(0)
    async with cluster.producer() as producer, join(cluster, ARCHIVER) as member:

        async def tell_eraser(path: str) -> None:
            await producer.send_and_wait(cluster.name(ARCHIVED), seal(path, time.time()))

        while await member.assigned.wait():
            member.assigned.clear()
            if streams := await _take_over(cluster, member, archive):
                # The last archiver may have died between writing a file and saying so.
                await tell_eraser("")
                await _archive_until_rebalance(member, streams, tell_eraser)


async def _archive_until_rebalance(
    member: Member,
    streams: dict[TopicPartition, _Stream],
    tell_eraser: Callable[[str], Awaitable[None]],
) -> None:
    while True:
        records = await member.fetch(BATCH_SIZE, BATCH_DEADLINE)
        if member.assigned.is_set():
            return
        batches = defaultdict(list)
        for record in records:
            batches[record.topic, record.partition].append(record)
        for place, batch in batches.items():
            stream = streams[TopicPartition(*place)]
            path = await asyncio.to_thread(stream.write, batch)
            if stream.topic == POSTS.name:
                await tell_eraser(path)
            metrics.count_batch(ARCHIVER.name, len(batch))
        for partition, offset in (await member.progress()).items():
            if partition in streams:
                await member.commit({partition: offset}, streams[partition].name)


async def _take_over(
    cluster: Cluster, member: Member, archive: Folder
) -> dict[TopicPartition, _Stream]:
    """Resume where each partition's files end. Empty if another rebalance gets in the way."""
    partitions = list(member.consumer.assignment())
    committed, ends = await cluster.committed(ARCHIVER), await cluster.ends(*ARCHIVER.inputs)
    streams = {}
    for partition in partitions:
        topic = partition.topic.removeprefix(cluster.prefix)
        name = committed[partition].metadata if partition in committed else ""
        stream = await _open(archive, topic, name) if name else None
        # A topic that was made anew, or cut back, uses the same offsets for other records.
        if not stream or stream.writer.end > ends[partition]:
            stream = await _open(archive, topic, f"{partition.partition}-{secrets.token_hex(6)}")
        first, _ = await cluster.span(partition)
        if 0 < stream.writer.end < first:
            lost = first - stream.writer.end
            log.error("%d records of %s expired before they were archived", lost, partition.topic)
        offsets = {partition: max(first, stream.writer.end)}
        if not await member.commit(offsets, stream.name):
            return {}
        member.seek(offsets)
        streams[partition] = stream
    return streams


async def _open(archive: Folder, topic: str, name: str) -> _Stream:
    return _Stream(topic, name, await asyncio.to_thread(SegmentWriter, archive / topic / name))
