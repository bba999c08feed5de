from collections import Counter
from collections.abc import Iterable, Iterator, MutableMapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from operator import itemgetter
from typing import Protocol

from msgspec.structs import replace

from models.cascade import Cascade
from models.classes import ClassCount
from models.corpus import Corpus, assemble
from pipeline.nodes import to_node
from topics.messages import Label, Post
from topics.times import EARLIEST, LATEST

LABEL_DELAY = timedelta(hours=24)
LONGEST_TEXT = 4096
"""Readers cut texts here, so that a post always fits in a message."""


class Sink[Item](Protocol):
    def append(self, item: Item, /) -> None: ...
    def extend(self, items: Iterable[Item], /) -> None: ...
    def __len__(self) -> int: ...


class Findings(Protocol):
    """Where a reader puts what it finds: a `Dump` in memory, or a `LargeDump` on disk."""

    name: str
    classes: ClassCount | None
    test_ids: set[str]
    repairs: Counter[str]

    @property
    def posts(self) -> Sink[Post]: ...
    @property
    def labels(self) -> Sink[Label]: ...
    @property
    def rejected(self) -> Sink[str]: ...


@dataclass
class Dump:
    """What a reader found. Its properties are for use once the reader has finished."""

    name: str
    classes: ClassCount | None = None
    """The number of classes asked for, where the dump's own is not wanted."""
    posts: list[Post] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    test_ids: set[str] = field(default_factory=set)
    """The sources in the dump's own test split, if it has one."""
    repairs: Counter[str] = field(default_factory=Counter)
    rejected: list[str] = field(default_factory=list)
    """Each row that could not be used, with its place and the reason."""

    def merge_classes(self) -> None:
        self.labels = [in_classes(label, self.classes) for label in self.labels]

    @cached_property
    def cascades(self) -> dict[str, Cascade]:
        return assemble(map(to_node, self.posts))

    @cached_property
    def events(self) -> dict[str, str]:
        """The event that the dump gives for a source, where it does."""
        return dict(given_events(self.posts, self.labels))

    def timed_labels(self, delay: timedelta = LABEL_DELAY) -> list[tuple[datetime, Label]]:
        """Labels in time order."""
        return sorted(with_times(self.labels, self.posts, delay, {}), key=itemgetter(0))

    def corpus(self, label_delay: timedelta = LABEL_DELAY) -> Corpus:
        timed = [
            (t.timestamp(), label.id, label.label) for t, label in self.timed_labels(label_delay)
        ]
        return Corpus(self.cascades, self.latest_labels, self.events, self.test_ids, timed)

    @cached_property
    def latest_labels(self) -> dict[str, str]:
        latest = {label.id: label.label for _, label in self.timed_labels()}
        return {root: label for root, label in latest.items() if label}


def in_classes(label: Label, classes: ClassCount | None) -> Label:
    """If two classes were asked for, every kind of rumour becomes `rumor`."""
    is_kept = classes != 2 or label.label in ("non-rumor", None)
    return label if is_kept else replace(label, label="rumor")


def given_events(posts: Iterable[Post], labels: Iterable[Label]) -> Iterator[tuple[str, str]]:
    """A source's id and its event. The last pair for an id stands."""
    yield from ((post.id, post.event) for post in posts if post.event and post.kind == "source")
    yield from ((label.id, label.event) for label in labels if label.event)


def with_times(
    labels: Iterable[Label],
    posts: Iterable[Post],
    delay: timedelta,
    sources: MutableMapping[str, datetime],
) -> Iterator[tuple[datetime, Label]]:
    """A label without a time comes `delay` after its source. `sources` is room to work in."""
    last = EARLIEST
    for post in posts:
        if post.time > last:
            last = post.time
        if post.kind == "source":
            sources[post.id] = max(EARLIEST, min(post.time, sources.get(post.id, LATEST)))
    for label in labels:
        source = sources.get(label.id, min(last, LATEST))
        yield label.time or source + min(delay, LATEST - source), label
