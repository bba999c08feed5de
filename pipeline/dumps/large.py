"""A dump that is kept on disk, for the commands that need not hold it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import groupby
from operator import attrgetter, itemgetter

from models.cascade import Node
from models.classes import ClassCount
from models.roots import RootIndex
from models.tables import Links
from pipeline.dumps.dump import LABEL_DELAY, given_events, in_classes, with_times
from pipeline.dumps.scratch import Scratch
from pipeline.nodes import to_node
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


class Placed(RootIndex):
    """A large dump's posts, each with the root that the stream would find for it."""

    def __init__(self, dump: LargeDump) -> None:
        super().__init__(scratch := dump.scratch)
        self._scratch = scratch
        # Nothing is closed here, and accounts are forgotten before their posts come.
        self._by_holder = self._by_author = _Unkept()
        self._place(post for post in dump.posts.in_any_order() if post.kind == "forget")
        self._place(dump.posts)

    def __len__(self) -> int:
        """Distinct posts, deleted ones included."""
        return len(self._nodes)

    def standing(self) -> Iterator[tuple[str | None, Node]]:
        """Each post that is not deleted, and its source's id if that is there."""
        for node in self._scratch.paced(self._nodes.values()):
            if node.id not in self._deleted:
                root = node.root or self._root_of(node.id)
                source = node if root == node.id else self._nodes.get(root)
                is_there = source and source.kind == "source" and root not in self._deleted
                yield root if is_there else None, node

    def _place(self, posts: Iterable[Post]) -> None:
        for _ in self.add(map(to_node, self._paced(posts))):
            pass

    def _paced(self, posts: Iterable[Post]) -> Iterator[Post]:
        for post in self._scratch.paced(posts):
            yield post
            self.active.clear()
            self.cycles.clear()


class _Unkept(Links):
    def add(self, key: str, member: str) -> None:
        pass
