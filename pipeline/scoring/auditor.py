"""Live accuracy: each label against the last verdict that was published before it."""

from collections import defaultdict, deque

import msgspec
from aiokafka import ConsumerRecord

from models.classes import class_of
from pipeline import metrics
from pipeline.kafka.cluster import Cluster, fetch_until
from pipeline.kafka.group import Member, join
from pipeline.kafka.pulse import pulse_of
from pipeline.kafka.topology import AUDITOR
from topics.catalog import VERDICTS
from topics.codec import MessageError, decode_label

BATCH_SIZE = 4096
RECENT_LABELS = 200


class _Verdict(msgspec.Struct, gc=False):
    label: str
    probabilities: dict[str, float]
    confident: bool
    model: str


_decode = msgspec.json.Decoder(_Verdict).decode


class Audit:
    """Takes Kafka's records. A label must be given before any verdict that is later than it."""

    def __init__(self) -> None:
        self._last: dict[str, _Verdict | None] = {}
        self._waiting: defaultdict[str, deque[tuple[int, str]]] = defaultdict(deque)
        self._recent: defaultdict[str, deque[bool]] = defaultdict(
            lambda: deque(maxlen=RECENT_LABELS)
        )

    def add_label(self, record: ConsumerRecord) -> None:
        try:
            label = decode_label(record.value)
        except MessageError:
            return
        if label.label:
            self._waiting[label.id].append((record.timestamp, label.label))

    def add_verdict(self, record: ConsumerRecord) -> None:
        root = (record.key or b"").decode(errors="replace")
        waiting = self._waiting.get(root)
        while waiting and waiting[0][0] < record.timestamp:
            self._count(root, waiting.popleft()[1])
        try:
            self._last[root] = _decode(record.value or b"")
        except msgspec.DecodeError:  # A tombstone, or not ours.
            self._last.pop(root, None)

    def settle(self) -> None:
        """Call once every verdict so far has been given."""
        for root, waiting in self._waiting.items():
            for _, label in waiting:
                self._count(root, label)
        self._waiting.clear()

    def _count(self, root: str, label: str) -> None:
        verdict = self._last.get(root)
        if not verdict:
            metrics.LIVE_LABELS.labels("no_verdict", "false").inc()
        elif truth := class_of(label, tuple(verdict.probabilities)):
            recent = self._recent[verdict.model]
            recent.append(truth == verdict.label)
            result = "right" if recent[-1] else "wrong"
            metrics.LIVE_LABELS.labels(result, str(verdict.confident).lower()).inc()
            metrics.LIVE_ACCURACY.labels(verdict.model).set(sum(recent) / len(recent))


async def run_auditor(cluster: Cluster) -> None:
    """Verdicts are read only when a label waits for them, so an idle auditor costs nothing."""
    for result in ("right", "wrong"):
        for confident in ("true", "false"):
            metrics.LIVE_LABELS.labels(result, confident).inc(0)
    audit = Audit()
    async with join(cluster, AUDITOR) as member, cluster.consumer() as verdicts:
        verdicts.assign(cluster.partitions(VERDICTS))
        while True:
            await member.commit(await member.progress())
            if not (labels := await _take_labels(member, audit, patience=1)):
                continue
            async for found in fetch_until(verdicts, await cluster.ends(VERDICTS)):
                labels += await _take_labels(member, audit, patience=0)
                for records in found.values():
                    pulse_of(AUDITOR).beat()
                    for record in records:
                        audit.add_verdict(record)
            audit.settle()
            metrics.count_batch(AUDITOR.name, len(labels))


async def _take_labels(member: Member, audit: Audit, patience: float) -> list[ConsumerRecord]:
    records = await member.fetch(BATCH_SIZE, patience=patience)
    for record in records:
        audit.add_label(record)
    return records
