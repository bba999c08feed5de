"""What both streaming peers do with one event, on Rumorline's own pure logic and pace.

They get every advantage that durable state allows. Objects stay in memory without bound, and an
event costs one write: an entry in its key's journal, which is read back when the key is first seen.
They keep no dead letters, close no cascade and withdraw no verdict.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from msgspec.msgpack import Decoder, encode

from models.cascade import Cascade, Node
from models.ledger import ShareLedger
from models.roots import RootIndex
from pipeline.backlog import Backlog, Cause
from pipeline.kafka.records import (
    Known,
    Labelled,
    OpinionChange,
    Placed,
    Shared,
    partition_of,
    seal,
)
from pipeline.kafka.topology import SNAPSHOTS
from pipeline.nodes import to_node
from pipeline.pace import FOR_KNOCK_ON_EFFECTS, FOR_POSTS, Pace, Patience
from topics.codec import decode_label, decode_post

CHANGES, SHARES = "peer-changes", "peer-shares"
BUCKETS = 4

_decode_cascade_change = Decoder(Placed | Known).decode
_decode_opinion_change = Decoder(OpinionChange).decode


class Event(NamedTuple):
    """An input record, and the stack's durable state."""

    key: str
    value: bytes
    arrived: float
    get: Callable[[str], bytes | None]
    put: Callable[[str, bytes], None]


class Message(NamedTuple):
    topic: str
    key: str
    value: bytes
    arrived: float


class Journals[State]:
    def __init__(
        self, make: Callable[[str], State], apply: Callable[[State, Any], Any], shape: Any
    ) -> None:
        self.states: dict[str, State] = {}
        self._make, self._apply, self._decode = make, apply, Decoder(shape).decode
        self._lengths: dict[str, int] = {}

    def apply(self, key: str, change: object, event: Event) -> Any:
        if key not in self.states:
            self.states[key], self._lengths[key] = self._make(key), 0
            while entry := event.get(f"{key}/{self._lengths[key]}"):
                self._apply(self.states[key], self._decode(entry))
                self._lengths[key] += 1
        event.put(f"{key}/{self._lengths[key]}", encode(change))
        self._lengths[key] += 1
        return self._apply(self.states[key], change)


class Rounds:
    """A backlog, and the pace at which `flush` is called for its keys."""

    def __init__(
        self, patience: Patience, flush: Callable[[str, Cause], Iterator[Message]]
    ) -> None:
        self.backlog, self.pace, self._flush = Backlog(), Pace(patience), flush

    def flush(self) -> Iterator[Message]:
        for key, cause in self.backlog.take_due(time.monotonic()).items():
            yield from self._flush(key, cause)


class Roots:
    """Keyed by the input's partition, since `posts` takes any key."""

    def __init__(self) -> None:
        index = RootIndex()
        self._journals = Journals(lambda _: index, lambda _, node: [*index.add([node])], Node)

    def on_post(self, event: Event) -> list[Message]:
        placements = self._journals.apply(event.key, to_node(decode_post(event.value)), event)
        return [Message(CHANGES, p[0], encode(Placed(*p)), event.arrived) for p in placements]


class Cascades:
    """Keyed by root."""

    def __init__(self, sends_crowds: bool) -> None:
        """`sends_crowds` is for our scorer, which takes histories without the posts."""
        self._journals = Journals(Cascade, _change_cascade, Placed | Known)
        self._posts = Rounds(FOR_POSTS, self._snapshot)
        self._crowds = Rounds(FOR_KNOCK_ON_EFFECTS, partial(self._snapshot, as_crowd=sends_crowds))
        self.rounds = self._posts, self._crowds

    def on_change(self, event: Event) -> list[Message]:
        return self._change(_decode_cascade_change(event.value), event)

    def on_post(self, event: Event) -> list[Message]:
        """In place of `Roots`, for posts that name their root, have it as key and come once."""
        node = to_node(decode_post(event.value))
        return self._change(Placed(node.root, node.id, node), event)

    def _snapshot(self, root: str, cause: Cause, as_crowd: bool = False) -> Iterator[Message]:
        cascade = self._journals.states[root]
        if cascade.source:
            crowd = cascade.crowd() if as_crowd else None
            record = seal(cascade.view() if crowd is None else crowd, cause.arrived, time.time_ns())
            yield Message(SNAPSHOTS.name, root, record, time.time())

    def _change(self, change: Placed | Known, event: Event) -> list[Message]:
        root, messages = change.root, []
        users, cascade = self._journals.apply(root, change, event), self._journals.states[root]
        cause = noted(event.arrived, self._posts.pace, self._crowds.pace)
        rounds = self._posts if isinstance(change, Placed) else self._crowds
        rounds.backlog.add(root, 1, len(cascade.nodes), cause)
        for user in users:
            sides = ([user], []) if user in cascade.sharers else ([], [user])
            messages.append(
                Message(SHARES, _bucket(user), encode(Shared(root, *sides)), cause.arrived)
            )
        return messages


class Opinions:
    """Keyed by a bucket of users, since a label has to reach all who shared its cascade."""

    def __init__(self) -> None:
        self._journals = Journals(lambda _: ShareLedger(), _change_ledger, OpinionChange)
        self.rounds = Rounds(FOR_KNOCK_ON_EFFECTS, self._tell)

    def on_share(self, event: Event) -> list[Message]:
        cause = noted(event.arrived, self.rounds.pace)
        for user in self._journals.apply(event.key, _decode_opinion_change(event.value), event):
            shares = len(self._journals.states[event.key].shared_by(user))
            self.rounds.backlog.add(user, 1, shares, cause)
        return []

    def _tell(self, user: str, cause: Cause) -> Iterator[Message]:
        ledger = self._journals.states[_bucket(user)]
        for root in ledger.shared_by(user):
            known = Known(root, user, ledger.history(user, root))
            yield Message(CHANGES, root, encode(known), cause.arrived)


def on_label(value: bytes) -> list[Message]:
    label = decode_label(value)
    change = encode(Labelled(label.id, label.label, (0, 0)))
    return [Message(SHARES, str(bucket), change, time.time()) for bucket in range(BUCKETS)]


def noted(arrived: float, *paces: Pace) -> Cause:
    cause = Cause(0, arrived, time.monotonic(), time.time())
    for pace in paces:
        pace.note_input(cause.now, cause.written - arrived)
    return cause


def _bucket(user: str) -> str:
    return str(partition_of(user, BUCKETS))


def _change_cascade(cascade: Cascade, change: Placed | Known) -> list[str]:
    """Returns the users who may have begun or ceased to share it."""
    if isinstance(change, Known):
        cascade.set_history(change.user, change.history)
        return []
    old = cascade.place(change.id, change.node)
    return [
        n.author
        for n in (old, change.node)
        if n and n.author and cascade.sharers.get(n.author, 0) < 2
    ]


def _change_ledger(ledger: ShareLedger, change: OpinionChange) -> list[str]:
    """Returns the users whose history has changed."""
    if isinstance(change, Labelled):
        return ledger.set_label(change.root, change.label)
    (user,) = change.sharers or change.former_sharers
    return [user] if ledger.set_share(user, change.root, bool(change.sharers)) else []
