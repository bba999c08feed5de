"""Reading the `verdicts` topic."""

import logging
from collections.abc import AsyncIterator, Callable, Iterable, Iterator

import msgspec
from aiokafka import AIOKafkaConsumer, ConsumerRecord

from pipeline.kafka.cluster import Cluster, Fetch, fetch, fetch_until
from topics.catalog import VERDICTS
from topics.codec import decode_verdict
from topics.messages import Verdict

log = logging.getLogger(__name__)


async def latest_verdicts(
    cluster: Cluster, on_fetch: Callable[[], None] = lambda: None
) -> list[Verdict]:
    """The verdict with the highest revision for each cascade, in order of id."""
    async with cluster.consumer() as consumer:
        return _in_order(await _read_to_end(cluster, consumer, on_fetch))


async def follow_verdicts(cluster: Cluster) -> AsyncIterator[list[Verdict]]:
    """The latest verdicts, and then new ones as they come, without end."""
    async with cluster.consumer() as consumer:
        latest = await _read_to_end(cluster, consumer)
        yield _in_order(latest)
        while True:
            yield _take(await fetch(consumer), latest)


def verdict_changes(records: Iterable[ConsumerRecord]) -> Iterator[tuple[str, Verdict | None]]:
    """Each record's cascade and its verdict, which is None for a tombstone."""
    for record in records:
        if record.value is None:
            yield (record.key or b"").decode(errors="replace"), None
            continue
        try:
            verdict = decode_verdict(record.value)
        except msgspec.DecodeError as error:
            log.warning("Skipping %s offset %d: %s", record.topic, record.offset, error)
        else:
            yield verdict.id, verdict


async def _read_to_end(
    cluster: Cluster, consumer: AIOKafkaConsumer, on_fetch: Callable[[], None] = lambda: None
) -> dict[str, Verdict]:
    ends = await cluster.ends(VERDICTS)
    consumer.assign(list(ends))
    latest: dict[str, Verdict] = {}
    async for found in fetch_until(consumer, ends):
        if _take(found, latest):
            on_fetch()
    return latest


def _take(found: Fetch, latest: dict[str, Verdict]) -> list[Verdict]:
    """Bring `latest` up to date with one fetch. Returns the verdicts that it took."""
    taken = []
    for records in found.values():
        for root, verdict in verdict_changes(records):
            if verdict is None:
                latest.pop(root, None)
            elif verdict.revision >= latest.get(root, verdict).revision:
                latest[root] = verdict
                taken.append(verdict)
    return taken


def _in_order(latest: dict[str, Verdict]) -> list[Verdict]:
    return [latest[root] for root in sorted(latest)]
