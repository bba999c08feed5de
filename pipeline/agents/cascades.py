"""Assembles cascades, tells the opinion agent who shares them, and sends them to be scored."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from msgspec import Raw
from msgspec.msgpack import Decoder

from models.cascade import Cascade
from pipeline import metrics
from pipeline.agents.agent import Agent
from pipeline.backlog import Cause
from pipeline.kafka.outbox import Outbox
from pipeline.kafka.records import CascadeChange, Known, Labelled, Shared, partition_of, seal
from pipeline.kafka.topology import CASCADES, OPINION_INPUT, SNAPSHOTS

_decode = Decoder(list[CascadeChange]).decode


class CascadeAgent(Agent):
    stage = CASCADES
    size_metric = metrics.OPEN_CASCADES

    def __init__(self) -> None:
        super().__init__()
        self._cascades: dict[str, Cascade] = {}
        self._labels: dict[str, Labelled] = {}
        self._last_changed: dict[str, int] = {}
        """For each cascade that has ever had a source, the offset of its last change."""

    @property
    def size(self) -> int:
        return len(self._cascades)

    def apply(self, batch: Raw, cause: Cause, outbox: Outbox) -> int:
        changes = _decode(batch)
        counts: Counter[str] = Counter()
        users: defaultdict[str, set[str]] = defaultdict(set)
        for change in changes:
            root = change.root
            if isinstance(change, Labelled):
                self._label(change, outbox)
                continue
            cascade = self._cascades.get(root) or self._cascades.setdefault(root, Cascade(root))
            if isinstance(change, Known):
                counts[root] += cascade.set_history(change.user, change.history)
            elif (old := cascade.place(change.id, change.node)) != change.node:
                # A source makes the whole cascade new, and so has it scored at once.
                counts[root] += len(cascade.nodes) + 1 if change.id == root else 1
                for node in (old, change.node):
                    if node and node.author:
                        users[root].add(node.author)

        for root, count in counts.items():
            cascade = self._cascades[root]
            if count and (cascade.source or root in self._last_changed):
                self._last_changed[root] = cause.offset
                self.backlog.add(root, count, len(cascade.nodes), cause)
        for root, changed in users.items():
            _announce_shares(self._cascades[root], changed, outbox)
        return len(changes)

    def flush(self, keys: Mapping[str, Cause], outbox: Outbox) -> None:
        for root, cause in keys.items():
            snapshot = seal(self._cascades[root].view(), cause.arrived, self._last_changed[root])
            outbox.add_record(SNAPSHOTS, root, snapshot)

    def _label(self, label: Labelled, outbox: Outbox) -> None:
        if label.rank >= self._labels.get(label.root, label).rank:
            self._labels[label.root] = label
            for partition in range(outbox.sizes[OPINION_INPUT]):
                outbox.batch(OPINION_INPUT, partition).append(label)


def _announce_shares(cascade: Cascade, users: set[str], outbox: Outbox) -> None:
    partitions = outbox.sizes[OPINION_INPUT]
    messages: defaultdict[int, Shared] = defaultdict(lambda: Shared(cascade.root, [], []))
    for user in users:
        message = messages[partition_of(user, partitions)]
        (message.sharers if user in cascade.sharers else message.former_sharers).append(user)
    for partition, message in messages.items():
        outbox.batch(OPINION_INPUT, partition).append(message)
