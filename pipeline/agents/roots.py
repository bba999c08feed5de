"""Sends each post and label to its cascade, and closes the cascades that have long been idle."""

import time
from collections import defaultdict
from datetime import UTC, datetime

from msgspec.msgpack import Decoder

from models.cascade import Node
from models.roots import RootIndex
from models.tables import Tables
from pipeline import metrics
from pipeline.agents.agent import Agent
from pipeline.agents.lapsing import LapseQueue
from pipeline.backlog import Cause
from pipeline.kafka.dead_letters import CYCLE
from pipeline.kafka.outbox import Outbox
from pipeline.kafka.records import Close, Closed, Envelope, Labels, Lapse, Placed, RootBatch, seal
from pipeline.kafka.topology import CASCADE_INPUT, ROOT_INPUT, ROOTS
from pipeline.nodes import to_post
from topics.catalog import DEAD_LETTERS, POSTS
from topics.codec import encode
from topics.messages import DeadLetter

# What one record closes. The rest goes to the back of the queue, behind the live posts.
HOLDERS_PER_CLOSE = 500
POSTS_PER_CLOSE = 10_000

_decode = Decoder(RootBatch).decode


class RootAgent(Agent):
    stage = ROOTS
    size_metric = metrics.WAITING_POSTS

    def __init__(self, tables: Tables) -> None:
        super().__init__(tables)
        self._index = RootIndex(tables)
        self._last_active = tables.rows("last_active", float)
        self._labelled = tables.rows("labelled", bool)
        self._lapsing = LapseQueue(tables)

    @property
    def size(self) -> int:
        return self._index.waiting

    def apply(self, record: Envelope, cause: Cause, outbox: Outbox) -> int:
        batch, index = _decode(record.content), self._index
        if isinstance(batch, Lapse):
            batch = self._next_to_lapse(batch, cause, outbox)
        if isinstance(batch, Close):
            self._close(batch, cause, outbox)
            return len(batch.holders)
        if isinstance(batch, Labels):
            for label in batch.labels:
                outbox.batch_for(CASCADE_INPUT, label.root).append(label)
                self._last_active[label.root] = cause.written
                self._labelled[label.root] = True
            return len(batch.labels)

        placed: defaultdict[str, dict[str, Placed]] = defaultdict(dict)
        for root, post_id, node in index.add(batch):
            placed[root][post_id] = Placed(root, post_id, node)
        for root, changes in placed.items():
            outbox.batch_for(CASCADE_INPUT, root).extend(changes.values())
        self._note_activity(cause.written)
        for node in index.cycles:
            outbox.add_record(DEAD_LETTERS, node.id, encode(_refusal(node, cause)))
        index.active.clear()
        index.cycles.clear()
        return len(batch)

    def expire(self, before: float, outbox: Outbox) -> None:
        idle = [holder for holder, last in self._last_active.items() if last < before]
        for start in range(0, len(idle), HOLDERS_PER_CLOSE):
            request = Close(idle[start : start + HOLDERS_PER_CLOSE], before)
            outbox.add_record(ROOT_INPUT, "", seal(request, before))

    def lapse(self, before: float, outbox: Outbox) -> None:
        if self._lapsing.has_due(before):
            outbox.add_record(ROOT_INPUT, "", seal(Lapse(before), time.time()))

    def _note_activity(self, now: float) -> None:
        """A cascade is live if its source is or, while it has none, its last post."""
        live = []
        for holder, last in self._index.active.items():
            self._last_active[holder] = now
            if (self._index.get(holder) or last).live:
                live.append(holder)
        self._lapsing.add(live, now)

    def _next_to_lapse(self, request: Lapse, cause: Cause, outbox: Outbox) -> Close:
        holders = self._lapsing.take(request.before, HOLDERS_PER_CLOSE)
        if self._lapsing.has_due(request.before):
            outbox.add_record(ROOT_INPUT, "", seal(request, cause.written))
        return Close([one for one in holders if one not in self._labelled], request.before)

    def _close(self, request: Close, cause: Cause, outbox: Outbox) -> None:
        room = POSTS_PER_CLOSE
        for position, root in enumerate(request.holders):
            if self._last_active.get(root, request.before) >= request.before:
                continue
            top = self._index.get(root)
            had_source = top.kind == "source" if top else request.had_source and not position
            ids = self._index.close(root, room)
            if not had_source:
                metrics.ORPHANS.inc(len(ids))
            changes = outbox.batch_for(CASCADE_INPUT, root)
            changes += (Placed(root, post_id, None) for post_id in ids)
            if (room := room - len(ids)) <= 0:
                rest = Close(request.holders[position:], request.before, had_source)
                outbox.add_record(ROOT_INPUT, "", seal(rest, cause.written))
                return
            changes.append(Closed(root))
            del self._last_active[root]
            self._labelled.pop(root, None)
            metrics.CLOSED.inc()


def _refusal(node: Node, cause: Cause) -> DeadLetter:
    """Its place in `posts` is no longer known, so it has partition -1 and our own offset."""
    came = datetime.fromtimestamp(cause.written, UTC)
    key, value = node.id.encode(), encode(to_post(node))
    return DeadLetter(POSTS.name, -1, cause.offset, CYCLE, key, value, False, came)
