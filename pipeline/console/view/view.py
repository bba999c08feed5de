"""Posts, labels and verdicts, kept in step with each other."""

from collections.abc import Iterable

from pipeline.archive.tables import Row
from pipeline.console.api.answers import Entry
from pipeline.console.view.activity import Activity, Stir
from pipeline.console.view.labels import Labels, as_given
from pipeline.console.view.posts import Posts
from pipeline.console.view.ranking import Ranking
from pipeline.console.view.verdicts import Verdicts, estimate_of
from pipeline.nodes import to_node, to_post
from pipeline.state.database import Database
from topics.messages import ERASURES, Label, Post, Verdict

MAX_POSTS = 2_000_000
POSTS_PER_DROP = 10_000


class View:
    """Posts and labels may come in any order, and more than once."""

    def __init__(self, database: Database, max_posts: int = MAX_POSTS) -> None:
        self.posts = Posts(database)
        self.labels = Labels(database)
        self.verdicts = Verdicts(database)
        self.ranking = Ranking(database)
        self.has_traces = False
        """Whether the file may hold bytes of an erased post, until the caller resets it."""
        self._activity = Activity(database)
        self._max_posts = max_posts

    def entry(self, root: str) -> Entry:
        source, verdict = self.posts.sources.get(root), self.verdicts.get(root)
        return Entry(
            root,
            to_post(source) if source else None,
            estimate_of(verdict) if verdict else None,
            self.labels.standing(root),
        )

    def judged_or_labelled(self) -> list[str]:
        return [*self.ranking.roots(), *self.labels.roots()]

    def add_verdicts(self, changes: Iterable[tuple[str, Verdict | None]]) -> None:
        for root, verdict in changes:
            if verdict:
                self.verdicts.add(verdict)
                self._rank(root)
            else:
                self.verdicts.remove(root)
                self.ranking.remove(root)

    def add_input(self, rows: Iterable[Row]) -> None:
        posts: list[tuple[Post, float]] = []
        for message, milliseconds, offset in rows:
            if isinstance(message, Label):
                self._add_label(message, milliseconds / 1000, offset)
            else:
                posts.append((message, milliseconds / 1000))
        self._activity.note(self.posts.add((to_node(post), arrived) for post, arrived in posts))
        self.has_traces |= any(post.kind in ERASURES for post, _ in posts)
        self._rank_changed_sources()

    def close_idle(self, before: float, if_live: float) -> bool:
        """Close some of the cascades that the pipeline has closed. False if there is none."""
        for holder in (holders := self._activity.closed(before, if_live)):
            self._drop(holder)
            self.labels.remove(holder)
            self.posts.ledger.set_label(holder, None)
        return bool(holders)

    def make_room(self, now: float) -> None:
        """Past the limit, go a thousandth below it, so that this is not needed for each post."""
        if len(self.posts) <= self._max_posts:
            return
        while holders := self._activity.least_needed(now):
            for holder in holders:
                self._drop(holder)
                if len(self.posts) <= 0.999 * self._max_posts:
                    return

    def _drop(self, holder: str) -> None:
        if self.posts.drop(holder, POSTS_PER_DROP) < POSTS_PER_DROP:
            self._activity.remove(holder)
        self._rank_changed_sources()

    def _add_label(self, label: Label, arrived: float, offset: int) -> None:
        self.labels.add(label.id, as_given(label, arrived, offset))
        standing = self.labels.standing(label.id)
        self.posts.ledger.set_label(label.id, standing.label if standing else None)
        self._activity.note({label.id: Stir(arrived, live=False)})
        self._rank(label.id)

    def _rank_changed_sources(self) -> None:
        while self.posts.changed_sources:
            self._rank(self.posts.changed_sources.pop())

    def _rank(self, root: str) -> None:
        if verdict := self.verdicts.get(root):
            source, is_labelled = self.posts.sources.get(root), bool(self.labels.standing(root))
            self.ranking.put(root, estimate_of(verdict), source, is_labelled)
