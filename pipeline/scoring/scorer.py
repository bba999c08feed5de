"""Reads snapshots in batches, and runs the encoder and both GCNs on them. It keeps no state."""

import asyncio

import msgspec
from aiokafka import ConsumerRecord

from models.cascade import CascadeView
from models.detector import Detector, Reading
from pipeline import metrics
from pipeline.kafka.cluster import Cluster
from pipeline.kafka.group import Member, join, next_offsets
from pipeline.kafka.outbox import Outbox
from pipeline.kafka.records import Envelope, seal, unseal
from pipeline.kafka.topology import READINGS, SCORER
from pipeline.settings import Settings

_decode = msgspec.msgpack.Decoder(CascadeView | None).decode


async def run_scorer(
    cluster: Cluster, detector: Detector, version: str, settings: Settings
) -> None:
    outbox = Outbox(cluster.sizes)
    async with cluster.producer() as producer, join(cluster, SCORER) as member:
        while True:
            await _start_where_this_model_stopped(member, cluster, version)
            records = await member.fetch(settings.batch_size, settings.batch_deadline)
            if not records or member.assigned.is_set():
                continue
            snapshots = _newest(records)
            readings = await asyncio.to_thread(_read, detector, snapshots)
            for root, snapshot in snapshots.items():
                content = (version, readings.get(root))
                outbox.add_record(
                    READINGS, root, seal(content, snapshot.arrived, snapshot.sequence)
                )
            await asyncio.gather(*await outbox.send(cluster, producer, arrived=0))
            await member.commit(next_offsets(records), version)


async def _start_where_this_model_stopped(member: Member, cluster: Cluster, version: str) -> None:
    """After a rebalance. A model that is new to a partition scores all of it."""
    offsets = await member.take_assignment(cluster, version)
    if offsets is not None:
        member.seek(offsets)
        await member.commit(offsets, version)


def _newest(records: list[ConsumerRecord]) -> dict[str, Envelope]:
    """One snapshot per cascade, dated by the earliest input behind any of them."""
    snapshots: dict[str, Envelope] = {}
    for record in records:
        root, snapshot = record.key.decode(), unseal(record.value)
        snapshot.arrived = min(snapshot.arrived, snapshots.get(root, snapshot).arrived)
        snapshots[root] = snapshot
    return snapshots


def _read(detector: Detector, snapshots: dict[str, Envelope]) -> dict[str, Reading]:
    """A cascade whose source was deleted has no view, and so no reading."""
    views = [view for snapshot in snapshots.values() if (view := _decode(snapshot.content))]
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
