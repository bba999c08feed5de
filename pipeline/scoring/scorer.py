"""Reads snapshots in batches, and runs the encoder and both GCNs on them. It keeps no state."""

import asyncio
import logging
import time

import msgspec
import torch
from aiokafka import AIOKafkaProducer, ConsumerRecord, TopicPartition

from models.cascade import CascadeView
from models.detector import Detector, Reading
from pipeline import metrics
from pipeline.kafka.cluster import Cluster
from pipeline.kafka.group import Member, join, next_offsets
from pipeline.kafka.outbox import Outbox, Stamp
from pipeline.kafka.records import ANY_MODEL, Envelope, Resend, Snapshot, seal, unseal
from pipeline.kafka.topology import CASCADE_INPUT, READINGS, SCORER

log = logging.getLogger(__name__)

FIRST_BATCH = 16
# Batches shrink to about this, so that a slow scorer still shows progress.
BATCH_SECONDS = 5
# The encoder's cache is emptied this often, so that no deleted text stays in it.
CACHE_SECONDS = 600

_decode = msgspec.msgpack.Decoder(Snapshot).decode


async def run_scorer(cluster: Cluster, detector: Detector, version: str) -> None:
    settings, outbox = cluster.settings, Outbox(cluster.sizes)
    size, emptied = min(FIRST_BATCH, settings.batch_size), time.monotonic()
    expected: dict[TopicPartition, int] = {}
    async with cluster.producer() as producer, join(cluster, SCORER) as member:
        while True:
            if member.assigned.is_set():
                expected = await _take_over(member, cluster, producer, version)
            if time.monotonic() - emptied > CACHE_SECONDS:
                detector.encoder.forget()
                emptied = time.monotonic()
            records = await member.fetch(size, settings.batch_deadline)
            if not records or member.assigned.is_set():
                continue
            if not _follow_on(records, expected):
                log.warning("Snapshots expired before they were scored: add scorers")
                expected = await _take_over(member, cluster, producer, version, has_gap=True)
                continue

            started, snapshots = time.monotonic(), _newest(records)
            views = [view for *_, view in snapshots if isinstance(view, CascadeView)]
            readings = await asyncio.to_thread(read_within_memory, detector, views)
            fitting = int(len(records) * BATCH_SECONDS / (time.monotonic() - started))
            size = max(1, min(fitting, 2 * size, settings.batch_size))

            for root, envelope, snapshot in snapshots:
                is_view = isinstance(snapshot, CascadeView)
                content = (version, readings[root]) if is_view else (ANY_MODEL, envelope.content)
                outbox.add_record(
                    READINGS, root, seal(content, envelope.arrived, envelope.sequence)
                )
            await asyncio.gather(*await outbox.send(cluster, producer, Stamp(0)))
            await member.commit(next_offsets(records), version)


def read_within_memory(detector: Detector, views: list[CascadeView]) -> dict[str, Reading]:
    """A batch that does not fit is read in halves."""
    try:
        return _read(detector, views)
    except (MemoryError, RuntimeError) as error:
        # torch has a class of its own for this only on a GPU.
        if not isinstance(error, MemoryError | torch.OutOfMemoryError) and "alloc" not in str(
            error
        ):
            raise
        if len(views) < 2:
            raise MemoryError from error
    log.warning("Out of memory on %d cascades: reading them in halves", len(views))
    first, second = views[::2], views[1::2]
    return read_within_memory(detector, first) | read_within_memory(detector, second)


async def _take_over(
    member: Member,
    cluster: Cluster,
    producer: AIOKafkaProducer,
    version: str,
    has_gap: bool = False,
) -> dict[TopicPartition, int]:
    """Resume where this model stopped. If it is new, or snapshots expired, ask for all again."""
    offsets = {}
    for place, (offset, model) in (await member.take_assignment(cluster)).items():
        start, end = await cluster.span(place)
        if end and (has_gap or model != version or offset < start):
            request = seal([Resend()], time.time())
            await producer.send_and_wait(
                cluster.name(CASCADE_INPUT), request, None, place.partition
            )
            offset = end
        offsets[place] = offset
    member.seek(offsets)
    await member.commit(offsets, version)
    return offsets


def _follow_on(records: list[ConsumerRecord], expected: dict[TopicPartition, int]) -> bool:
    """Whether none is missing. Advances `expected`."""
    for record in records:
        place = TopicPartition(record.topic, record.partition)
        if record.offset != expected.get(place):
            return False
        expected[place] += 1
    return True


def _newest(records: list[ConsumerRecord]) -> list[tuple[str, Envelope, Snapshot]]:
    """One view and one crowd per cascade, each dated by the earliest input behind its like."""
    newest: dict[tuple[str, bool], tuple[str, Envelope, Snapshot]] = {}
    for record in records:
        root, envelope = record.key.decode(), unseal(record.value)
        snapshot = _decode(envelope.content)
        place = root, isinstance(snapshot, dict)
        _, other, _ = newest.setdefault(place, (root, envelope, snapshot))
        envelope.arrived = other.arrived = min(envelope.arrived, other.arrived)
        if envelope.sequence >= other.sequence:
            newest[place] = root, envelope, snapshot
    return list(newest.values())


def _read(detector: Detector, views: list[CascadeView]) -> dict[str, Reading]:
    encoder = detector.encoder
    hits, misses = encoder.hits, encoder.misses
    with metrics.ENCODER_SECONDS.time():
        graphs = detector.embed(views)
    with metrics.MODEL_SECONDS.time():
        readings = detector.read(views, graphs)
    metrics.TEXT_CACHE.labels("hit").inc(encoder.hits - hits)
    metrics.TEXT_CACHE.labels("miss").inc(encoder.misses - misses)
    metrics.count_batch(SCORER.name, len(views))
    return {reading.id: reading for reading in readings}
