"""What both streaming peers do with one event, on Rumorline's own pure logic.

They get every advantage that durable state allows. Objects stay in memory, and an event costs one
write: an entry in its key's journal, which is read back when the key is first seen. Posts must
name their root and be keyed by it, so there is no index by post id, and nothing can be deleted.
"""

import time
from collections.abc import Callable, Iterator
from itertools import count
from typing import Generic, NamedTuple, TypeVar

from msgspec.msgpack import Decoder, encode

from models.cascade import Cascade, Node
from models.ledger import ShareLedger
from pipeline.backlog import Backlog, Cause, Rush
from pipeline.kafka.records import Known, Labelled, OpinionChange, Shared, partition_of, seal
from pipeline.kafka.topology import SNAPSHOTS
from pipeline.nodes import to_node
from topics.codec import decode_label, decode_post

SHARES, HISTORIES = "peer-shares", "peer-histories"
BUCKETS = 4

_State = TypeVar("_State")
_Change = TypeVar("_Change")
_CascadeEntry = tuple[Node | None, Known | None]
_decode_cascade_change = Decoder(_CascadeEntry).decode
_decode_known = Decoder(Known).decode
_decode_opinion_change = Decoder(OpinionChange).decode


class Message(NamedTuple):
    topic: str
    key: str
    value: bytes
    arrived: float | None = None
    """The record's timestamp, where it is not simply that of its cause, or the present."""


class Store(NamedTuple):
    """The stack's durable state."""

    get: Callable[[str], bytes | None]
    put: Callable[[str, bytes], None]


class Journals(Generic[_State, _Change]):
    def __init__(
        self,
        make: Callable[[str], _State],
        apply: Callable[[_State, _Change], object],
        decode: Callable[[bytes], _Change],
    ) -> None:
        self.states: dict[str, _State] = {}
        self._make, self._apply, self._decode = make, apply, decode
        self._lengths: dict[str, int] = {}

    def append(self, key: str, change: _Change, store: Store) -> _State:
        """Returns the key's state, to which the caller applies the change."""
        if key not in self.states:
            state = self.states[key] = self._make(key)
            for self._lengths[key] in count():
                if not (entry := store.get(f"{key}/{self._lengths[key]}")):
                    break
                self._apply(state, self._decode(entry))
        store.put(f"{key}/{self._lengths[key]}", encode(change))
        self._lengths[key] += 1
        return self.states[key]


class Cascades:
    """Keyed by root."""

    def __init__(self) -> None:
        self._journals = Journals(Cascade, _change_cascade, _decode_cascade_change)
        self._backlog = Backlog()

    def on_post(self, value: bytes, arrived: float, store: Store) -> list[Message]:
        node = to_node(decode_post(value))
        cascade = self._change(node.root, (node, None), arrived, store)
        if cascade.sharers.get(node.author) != 1:
            return []
        bucket = str(partition_of(node.author, BUCKETS))
        return [Message(SHARES, bucket, encode(Shared(node.root, [node.author], [])))]

    def on_history(self, value: bytes, arrived: float, store: Store) -> list[Message]:
        known = _decode_known(value)
        self._change(known.root, (None, known), arrived, store)
        return []

    def flush(self) -> Iterator[Message]:
        for root, cause in self._backlog.take_due(time.monotonic()).items():
            if view := self._journals.states[root].view():
                yield Message(SNAPSHOTS.name, root, seal(view, cause.arrived, time.time_ns()))

    def _change(self, root: str, entry: _CascadeEntry, arrived: float, store: Store) -> Cascade:
        cascade = self._journals.append(root, entry, store)
        if _change_cascade(cascade, entry):
            self._backlog.add(root, 1, len(cascade.nodes), Cause(0, arrived, time.monotonic()))
        return cascade


class Opinions:
    """Keyed by a bucket of users, since a label has to reach all who shared its cascade."""

    def __init__(self) -> None:
        self._journals = Journals(lambda _: ShareLedger(), _change_ledger, _decode_opinion_change)
        self._backlog, self._rush = Backlog(), Rush()

    def on_share(self, bucket: str, value: bytes, arrived: float, store: Store) -> None:
        cause = Cause(0, arrived, time.monotonic(), time.time())
        self._rush.note(cause)
        change = _decode_opinion_change(value)
        ledger = self._journals.append(bucket, change, store)
        for user in _change_ledger(ledger, change):
            self._backlog.add(user, 1, len(ledger.shared_by(user)), cause)

    def flush(self) -> Iterator[Message]:
        now = time.monotonic()
        due = self._backlog.take_due(now) if self._rush.allows_round(now) else {}
        for user, cause in due.items():
            ledger = self._journals.states[str(partition_of(user, BUCKETS))]
            for root in ledger.shared_by(user):
                yield Message(
                    HISTORIES,
                    root,
                    encode(Known(root, user, ledger.history(user, root))),
                    cause.arrived,
                )


def on_label(value: bytes) -> list[Message]:
    label = decode_label(value)
    change = encode(Labelled(label.id, label.label, (0, 0)))
    return [Message(SHARES, str(bucket), change) for bucket in range(BUCKETS)]


def _change_cascade(cascade: Cascade, entry: _CascadeEntry) -> bool:
    node, known = entry
    if known:
        return cascade.set_history(known.user, known.history)
    return node is not None and cascade.place(node.id, node) != node


def _change_ledger(ledger: ShareLedger, change: OpinionChange) -> list[str]:
    """Returns the users whose history has changed."""
    if isinstance(change, Labelled):
        return ledger.set_label(change.root, change.label)
    return [user for user in change.sharers if ledger.set_share(user, change.root, shared=True)]
