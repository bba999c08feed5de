"""Fills the view from the archive and Kafka, and then keeps it up to date."""

import asyncio
import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn

import pyarrow as pa
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from pipeline.archive.segments import read_topic
from pipeline.archive.tables import Row, to_messages
from pipeline.console.archived import needed_posts
from pipeline.console.view.keeper import Keeper
from pipeline.console.view.view import MAX_POSTS, View
from pipeline.kafka.cluster import Cluster, Fetch, fetch, fetch_until
from pipeline.kafka.topology import ARCHIVER
from pipeline.kafka.verdicts import verdict_changes
from pipeline.storage import Folder
from topics.catalog import LABELS, POSTS, VERDICTS, Topic
from topics.codec import MessageError, decode_label, decode_post
from topics.messages import Label, Post

log = logging.getLogger(__name__)

# A request waits for the batch that is being applied.
BATCH_SIZE = 1000
TIDY_SECONDS = 1

Offsets = dict[TopicPartition, int]


@dataclass(frozen=True)
class Feed:
    cluster: Cluster
    archive: Folder
    keeper: Keeper

    async def run(self) -> NoReturn:
        async with self.cluster.consumer() as consumer:
            reached = await self._rebuild(consumer)
            await self.keeper.tidy()
            self.keeper.is_ready = True
            log.info("The console has caught up, after %s messages", f"{self.keeper.messages:,}")
            _assign(consumer, list(reached), reached)
            while True:
                until = time.monotonic() + TIDY_SECONDS
                while time.monotonic() < until:
                    await self._apply(await fetch(consumer, BATCH_SIZE))
                await self.keeper.tidy()

    async def _rebuild(self, consumer: AIOKafkaConsumer) -> Offsets:
        """Verdicts and labels come first: they decide which posts stay, if there are too many."""
        reached = await self._catch_up(consumer, VERDICTS, {})
        labels = read_topic(self.archive / LABELS.name)
        reached |= await self._catch_up(consumer, LABELS, await self._read_archive(LABELS, labels))
        roots = await self.keeper.use(View.judged_or_labelled)
        posts = needed_posts(self.archive / POSTS.name, roots, MAX_POSTS)
        reached |= await self._catch_up(consumer, POSTS, await self._read_archive(POSTS, posts))
        return reached

    async def _read_archive(self, topic: Topic, tables: Iterator[pa.Table]) -> Offsets:
        """Returns the offsets from which Kafka has the rest."""
        committed = await self.cluster.committed(ARCHIVER)
        streams = await asyncio.to_thread((self.archive / topic.name).names)
        while (table := await asyncio.to_thread(next, tables, None)) is not None:
            for start in range(0, len(table), BATCH_SIZE):
                await self._add_archived(topic, table.slice(start, BATCH_SIZE))
        # An archiver with other `storage` has committed offsets too.
        return {place: offset for place, (offset, stream) in committed.items() if stream in streams}

    async def _add_archived(self, topic: Topic, table: pa.Table) -> None:
        messages = to_messages(Post, table) if topic is POSTS else to_messages(Label, table)
        arrivals, offsets = table["arrived"].cast(pa.int64()), table["offset"]
        rows = map(Row, messages, arrivals.to_pylist(), offsets.to_pylist(), strict=True)
        await self.keeper.update(lambda view: view.add_input(rows), len(table))

    async def _catch_up(self, consumer: AIOKafkaConsumer, topic: Topic, starts: Offsets) -> Offsets:
        ends = await self.cluster.ends(topic)
        _assign(consumer, list(ends), starts)
        async for found in fetch_until(consumer, ends, BATCH_SIZE):
            await self._apply(found)
        return {place: await consumer.position(place) for place in ends}

    async def _apply(self, found: Fetch) -> None:
        def apply(view: View) -> None:
            for place, records in found.items():
                if place.topic == self.cluster.name(VERDICTS):
                    view.add_verdicts(verdict_changes(records))
                else:
                    view.add_input(self._rows(records))

        if found:
            await self.keeper.update(apply, sum(map(len, found.values())))

    def _rows(self, records: Sequence[ConsumerRecord]) -> Iterator[Row]:
        decode = decode_post if records[0].topic == self.cluster.name(POSTS) else decode_label
        for record in records:
            with suppress(MessageError):  # Intake sends it to `dead-letters`.
                yield Row(decode(record.value), record.timestamp, record.offset)


def _assign(consumer: AIOKafkaConsumer, places: list[TopicPartition], starts: Offsets) -> None:
    consumer.assign(places)
    for place in starts.keys() & places:
        consumer.seek(place, starts[place])
