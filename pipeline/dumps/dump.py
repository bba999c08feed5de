from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property

from msgspec.structs import replace

from models.cascade import Cascade
from models.classes import ClassCount
from models.corpus import Corpus, assemble
from pipeline.nodes import to_node
from topics.messages import Label, Post
from topics.times import LATEST

LABEL_DELAY = timedelta(hours=24)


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
        """If two classes were asked for, every kind of rumour becomes `rumor`."""
        if self.classes == 2:
            self.labels = [
                label if label.label in ("non-rumor", None) else replace(label, label="rumor")
                for label in self.labels
            ]

    @cached_property
    def cascades(self) -> dict[str, Cascade]:
        return assemble(map(to_node, self.posts))

    @cached_property
    def events(self) -> dict[str, str]:
        """The event that the dump gives for a source, where it does."""
        sources = (post for post in self.posts if post.kind == "source")
        messages: list[Post | Label] = [*sources, *self.labels]
        return {message.id: message.event for message in messages if message.event}

    def timed_labels(self, delay: timedelta = LABEL_DELAY) -> list[tuple[datetime, Label]]:
        """Labels in time order. One without a time comes `delay` after its source."""
        sources: dict[str, datetime] = {}
        for post in self.posts:
            if post.kind == "source":
                sources[post.id] = min(post.time, sources.get(post.id, post.time))
        last = max(post.time for post in self.posts)

        def time_of(label: Label) -> datetime:
            source = sources.get(label.id, last)
            return label.time or source + min(delay, LATEST - source)

        return sorted(((time_of(label), label) for label in self.labels), key=lambda pair: pair[0])

    def corpus(self, label_delay: timedelta = LABEL_DELAY) -> Corpus:
        timed = [
            (t.timestamp(), label.id, label.label) for t, label in self.timed_labels(label_delay)
        ]
        return Corpus(self.cascades, self.latest_labels, self.events, self.test_ids, timed)

    @cached_property
    def latest_labels(self) -> dict[str, str]:
        latest = {label.id: label.label for _, label in self.timed_labels()}
        return {root: label for root, label in latest.items() if label}
