"""Assembles cascades, tells the opinion agent who shares them, and sends them to be scored."""

from collections import defaultdict

from msgspec.msgpack import Decoder

from models.cascade import Cascade, Node, Summary
from models.tables import Tables
from pipeline import metrics
from pipeline.agents.agent import Agent
from pipeline.backlog import Cause
from pipeline.kafka.outbox import Outbox
from pipeline.kafka.records import (
    WITHDRAWN,
    CascadeChange,
    Closed,
    Envelope,
    Known,
    Labelled,
    Placed,
    Resend,
    Shared,
    partition_of,
    seal,
)
from pipeline.kafka.topology import CASCADES, OPINION_INPUT, READINGS, SNAPSHOTS
from pipeline.pace import FOR_KNOCK_ON_EFFECTS, FOR_LIVE_REVISIONS, FOR_POSTS, Patience

USERS_PER_MESSAGE = 1000

_decode = Decoder(list[CascadeChange]).decode


class CascadeAgent(Agent):
    stage = CASCADES
    size_metric = metrics.OPEN_CASCADES

    def __init__(self, tables: Tables) -> None:
        super().__init__(tables)
        self._tables = tables
        self._summaries = tables.rows("summaries", Summary)
        self._labels = tables.rows("labels", Labelled)

    @property
    def size(self) -> int:
        return len(self._summaries)

    def apply(self, record: Envelope, cause: Cause, outbox: Outbox) -> int:
        changes = _decode(record.content)
        by_root: defaultdict[str, list[Placed | Known]] = defaultdict(list)
        labels: dict[str, Labelled] = {}
        for change in changes:
            if isinstance(change, Placed | Known):
                by_root[change.root].append(change)
            elif isinstance(change, Resend):
                for root in self._summaries:
                    self.backlogs[FOR_POSTS].add(root, 1, 1, cause)
            elif isinstance(change, Closed):
                if old := self._labels.pop(change.root, None):
                    labels[change.root] = Labelled(change.root, None, old.rank)
            elif change.rank >= self._labels.get(change.root, change).rank:
                labels[change.root] = self._labels[change.root] = change

        for root, its_changes in by_root.items():
            self._change(self._open(root), its_changes, record.sequence, cause, outbox)
        for partition in range(outbox.sizes[OPINION_INPUT]):
            outbox.batch(OPINION_INPUT, partition).extend(labels.values())
        return len(changes)

    def flush(
        self, patience: Patience, key: str, cause: Cause, sequence: int, outbox: Outbox
    ) -> None:
        cascade = self._open(key)
        if not cascade.is_scored:
            return
        if patience is FOR_KNOCK_ON_EFFECTS and (crowd := cascade.crowd()) is not None:
            outbox.add_record(SNAPSHOTS, key, seal(crowd, cause.arrived, sequence))
        elif view := cascade.view():
            outbox.add_record(SNAPSHOTS, key, seal(view, cause.arrived, sequence))
            if cascade.summary.sure:
                self._summaries[key] = cascade.summary

    def _open(self, root: str) -> Cascade:
        return Cascade(root, self._tables, self._summaries.get(root))

    def _change(
        self,
        cascade: Cascade,
        changes: list[Placed | Known],
        version: int,
        cause: Cause,
        outbox: Outbox,
    ) -> None:
        root, was_scored = cascade.root, cascade.is_scored
        new_posts = new_histories = 0
        posts: list[Node | None] = []
        for change in changes:
            if isinstance(change, Known):
                new_histories += cascade.set_history(change.user, change.history, version)
            elif (old := cascade.place(change.id, change.node)) != change.node:
                # A source makes the whole cascade new, and so has it scored at once.
                new_posts += len(cascade.nodes) + 1 if change.id == root else 1
                posts += old, change.node
        _announce_shares(cascade, {post.author for post in posts if post and post.author}, outbox)

        if cascade.nodes:
            self._summaries[root] = cascade.summary
        else:
            self._summaries.pop(root, None)
        if cascade.is_scored:
            for_posts = FOR_LIVE_REVISIONS if was_scored and cascade.nodes[root].live else FOR_POSTS
            for patience, count in ((for_posts, new_posts), (FOR_KNOCK_ON_EFFECTS, new_histories)):
                if count:
                    self.backlogs[patience].add(root, count, len(cascade.nodes), cause)
        elif was_scored:
            # Past the scorers, which may be behind, or without a model until snapshots expire.
            outbox.add_record(READINGS, root, seal(WITHDRAWN, cause.arrived, cause.offset))


def _announce_shares(cascade: Cascade, users: set[str], outbox: Outbox) -> None:
    partitions = outbox.sizes[OPINION_INPUT]
    by_partition: defaultdict[int, list[str]] = defaultdict(list)
    for user in users:
        by_partition[partition_of(user, partitions)].append(user)
    for partition, names in by_partition.items():
        for start in range(0, len(names), USERS_PER_MESSAGE):
            message = Shared(cascade.root, [], [])
            for user in names[start : start + USERS_PER_MESSAGE]:
                (message.sharers if user in cascade.sharers else message.former_sharers).append(
                    user
                )
            for user in message.former_sharers:
                cascade.drop_history(user)
            outbox.batch(OPINION_INPUT, partition).append(message)
