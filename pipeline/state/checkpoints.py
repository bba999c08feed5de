"""Copies of a partition's database in Kafka: the file in chunks, and then a manifest.

A manifest counts only if it directly follows its chunks, and those the end of the topic as its
writer saw it. So two writers cannot both succeed, and a later checkpoint is never an older state.
"""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path

from aiokafka import TopicPartition
from msgspec import Struct
from msgspec.msgpack import decode

from pipeline.kafka.cluster import Cluster, TrimmedError
from pipeline.kafka.records import seal, unseal

CHUNK_BYTES = 1 << 20
_MANIFEST = b"manifest"


class Manifest(Struct, frozen=True):
    offset: int
    """The state is that before this record of the input."""
    vacuumed: float
    """The file holds no trace of a row that was deleted before then."""
    first: int
    chunks: int


class Checkpoints:
    def __init__(self, cluster: Cluster, place: TopicPartition, beat: Callable[[], None]) -> None:
        self._cluster = cluster
        self._place = place
        self._beat = beat

    async def load(self, path: Path) -> Manifest | None:
        """Write the latest to `path`, if there is one."""
        while True:
            try:
                manifest, _ = await self._latest()
                if manifest:
                    await self._download(manifest, path)
                return manifest
            except TrimmedError:
                continue  # A later checkpoint has just replaced it.

    async def save(self, path: Path, offset: int, vacuumed: float) -> Manifest | None:
        """None if another worker saved a later state, or was saving at the same time."""
        latest, first = await self._latest()
        if latest and latest.offset > offset:
            return None
        topic, partition = self._place
        chunks = 0
        async with self._cluster.producer() as producer:
            with await asyncio.to_thread(path.open, "rb") as file:
                while chunk := await asyncio.to_thread(file.read, CHUNK_BYTES):
                    sent = await producer.send_and_wait(topic, chunk, None, partition)
                    if sent.offset != first + chunks:
                        return None
                    chunks += 1
            manifest = Manifest(offset, vacuumed, first, chunks)
            record = seal(manifest, time.time())
            sent = await producer.send_and_wait(topic, record, _MANIFEST, partition)
        if sent.offset != first + chunks:
            return None
        await self._cluster.trim(self._place, first)
        return manifest

    async def _latest(self) -> tuple[Manifest | None, int]:
        """The latest checkpoint that counts, and the end of the topic."""
        start, end = await self._cluster.span(self._place)
        for offset in reversed(range(start, end)):
            (record,) = [
                record async for record in self._cluster.read(self._place, offset, offset + 1)
            ]
            self._beat()
            if record.key == _MANIFEST:
                manifest = decode(unseal(record.value).content, type=Manifest)
                if manifest.first + manifest.chunks == offset:
                    return manifest, end
        return None, end

    async def _download(self, manifest: Manifest, path: Path) -> None:
        with await asyncio.to_thread(path.open, "wb") as file:
            end = manifest.first + manifest.chunks
            async for record in self._cluster.read(self._place, manifest.first, end):
                file.write(record.value)
                self._beat()
