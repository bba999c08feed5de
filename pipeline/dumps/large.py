"""A dump that is kept on disk, for the commands that need not hold it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import groupby
from operator import attrgetter, itemgetter

from models.classes import ClassCount
from pipeline.dumps.dump import LABEL_DELAY, given_events, in_classes, with_times
from pipeline.dumps.scratch import Scratch
from topics.messages import Label, Post


class LargeDump:
    """What a reader found, as in `Dump`. Its posts iterate in time order."""

    def __init__(self, name: str, classes: ClassCount | None, scratch: Scratch) -> None:
        self.name, self.classes, self.scratch = name, classes, scratch
        self.posts = scratch.spool(Post, attrgetter("time"))
        self.labels = scratch.spool(Label)
        self.rejected = scratch.spool(str)
        self.test_ids: set[str] = set()
        self.repairs: Counter[str] = Counter()

    def timed_labels(self, delay: timedelta = LABEL_DELAY) -> Iterable[tuple[datetime, Label]]:
        """Labels in time order."""
        scratch = self.scratch
        timed = scratch.spool(tuple[datetime, Label], itemgetter(0))
        if self.labels:
            labels = scratch.paced(in_classes(label, self.classes) for label in self.labels)
            posts = scratch.paced(self.posts.in_any_order())
            timed.extend(with_times(labels, posts, delay, scratch.rows("sources", datetime)))
        return timed

    def latest_labels(self) -> Iterator[tuple[str, str]]:
        """The id of each labelled source, and its label."""
        return self._last_of_each((label.id, label.label) for _, label in self.timed_labels())

    def count_events(self) -> int:
        events = self._last_of_each(given_events(self.posts.in_any_order(), self.labels))
        return sum(1 for _ in self._last_of_each((event, root) for root, event in events))

    def _last_of_each(self, pairs: Iterable[tuple[str, str | None]]) -> Iterator[tuple[str, str]]:
        """Each key with its last value, unless that is None."""
        by_key = self.scratch.spool(tuple[str, str | None], itemgetter(0))
        by_key.extend(pairs)
        for _, group in groupby(by_key, itemgetter(0)):
            yield from ((key, value) for key, value in dict(group).items() if value)
