"""A cascade as a set of posts, and the bounded view of it that the model reads."""

import heapq
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from operator import attrgetter

import numpy as np
from msgspec import Struct, field

from models.opinions import NO_HISTORY, History, KnownHistories
from models.tables import IN_MEMORY, Tables

MAX_VIEW_POSTS = 4096
MAX_VIEW_TEXTS = 512
# An id decides only between posts that look the same to the model.
_ORDER = attrgetter("time", "kind", "text", "id")
_SHORTLIST = 2 * MAX_VIEW_POSTS


class Node(Struct, frozen=True, order=True, array_like=True, gc=False):
    """A post. An empty string is an absent value, and a source is its own root."""

    id: str
    time: float
    kind: str
    root: str = ""
    parent: str = ""
    author: str = ""
    text: str = ""
    live: bool = False
    min_posts: int = 1


class CascadeView(Struct, frozen=True, array_like=True):
    """The earliest posts of a cascade by position, source first, and all its sharers' histories."""

    id: str
    time: float
    posts: int
    parents: list[int]
    delays: list[float]
    reposts: list[bool]
    texts: dict[int, str]
    sharers: int
    crowd: list[tuple[History, int]]
    """Each distinct history, and how many sharers have it."""
    author: History
    authors: list[str] = []
    known: KnownHistories = {}
    """The histories of those among `authors` who have one."""
    text_ids: dict[int, str] = {}
    """The ids of the replies in `texts`."""


class Summary(Struct, array_like=True):
    """What spares a view from reading all of a large cascade."""

    crowd: dict[History, int] = field(default_factory=dict)
    """How many sharers have each history."""
    shortlist: set[str] = field(default_factory=set)
    sure: int = 0
    """The shortlist holds this many of the earliest posts, and some later ones."""


class Cascade:
    """A change costs O(1), and a view does not read the posts that it leaves out."""

    def __init__(
        self, root: str, tables: Tables = IN_MEMORY, summary: Summary | None = None
    ) -> None:
        self.root = root
        self.summary = summary or Summary()
        self.nodes = tables.rows("posts", Node, root)
        self.sharers = tables.rows("sharers", int, root)
        """Posts per account."""
        self._histories = tables.rows("histories", tuple[History, int], root)
        """With the version of each."""

    @property
    def source(self) -> Node | None:
        node = self.nodes.get(self.root)
        return node if node and node.kind == "source" else None

    @property
    def is_scored(self) -> bool:
        """Whether it has a source, and as many posts as that asks for."""
        return (source := self.source) is not None and len(self.nodes) >= source.min_posts

    def place(self, post_id: str, node: Node | None) -> Node | None:
        """Add, replace or (with None) remove a post. Returns the post that it held before."""
        old = self.nodes.get(post_id)
        if node == old:
            return old
        if node:
            self.nodes[post_id] = node
            self._count_post(node.author, 1)
        else:
            del self.nodes[post_id]
        if old:
            self._count_post(old.author, -1)
        if self.summary.sure:
            self._update_shortlist(post_id, is_held=node is not None)
        return old

    def set_history(self, user: str, history: History, version: int = 0) -> bool:
        """Record what else a sharer has shared, unless a later version is known.

        Returns whether that is news.
        """
        old, old_version = self._histories.get(user, (NO_HISTORY, 0))
        if version < old_version or user not in self.sharers:
            return False
        self._histories[user] = history, version
        self._count_sharer(old, -1)
        self._count_sharer(history, 1)
        return history != old

    def drop_history(self, former_sharer: str) -> None:
        self._histories.pop(former_sharer, None)

    def replace_histories(self, histories: Iterable[tuple[str, History]]) -> None:
        """Forget every history, and record these sharers'."""
        known = {user: (history, 0) for user, history in histories if history != NO_HISTORY}
        self._histories.clear()
        self._histories.update(known)
        self.summary.crowd = Counter(history for history, _ in known.values())

    def view(self) -> CascadeView | None:
        """What the model reads, or None while there is no source."""
        source = self.source
        if source is None:
            return None
        shares = (node for node in self._earliest() if node.id != self.root)
        nodes = [source, *islice(shares, MAX_VIEW_POSTS - 1)]
        position = {node.id: index for index, node in enumerate(nodes)}
        with_text = ((index, node.text) for index, node in enumerate(nodes) if node.text)
        texts = dict(islice(with_text, MAX_VIEW_TEXTS))
        authors = [node.author for node in nodes]
        known = self._known(authors)
        return CascadeView(
            id=self.root,
            time=source.time,
            posts=len(self.nodes),
            # A post whose parent has not been seen hangs from the source.
            parents=[position.get(node.parent, 0) for node in nodes],
            # Rounding errors in a time would otherwise depend on its date.
            delays=(np.array([node.time for node in nodes]) - source.time).round(3).tolist(),
            reposts=[node.kind == "repost" for node in nodes],
            texts=texts,
            sharers=len(self.sharers),
            crowd=sorted(self.summary.crowd.items()),
            author=known.get(source.author, NO_HISTORY),
            authors=authors,
            known=known,
            text_ids={index: nodes[index].id for index in texts if index},
        )

    def crowd(self) -> KnownHistories | None:
        """The view's `known`, without reading the posts. None unless it has them all."""
        if len(self.nodes) > MAX_VIEW_POSTS or not self.source:
            return None
        return {user: held[0] for user, held in self._histories.items() if held[0] != NO_HISTORY}

    def _earliest(self) -> list[Node]:
        """At least as many as a view takes, in order."""
        summary = self.summary
        if summary.sure:
            listed = sorted(map(self.nodes.__getitem__, summary.shortlist), key=_ORDER)
            nodes = listed[: summary.sure]
        elif len(self.nodes) > _SHORTLIST:
            nodes = heapq.nsmallest(_SHORTLIST, self.nodes.values(), key=_ORDER)
        else:
            return sorted(self.nodes.values(), key=_ORDER)
        summary.shortlist, summary.sure = {node.id for node in nodes}, len(nodes)
        return nodes

    def _update_shortlist(self, post_id: str, is_held: bool) -> None:
        summary = self.summary
        if post_id in summary.shortlist:
            summary.shortlist.remove(post_id)
            summary.sure -= 1
        if is_held:
            summary.shortlist.add(post_id)
        if summary.sure < MAX_VIEW_POSTS:
            summary.shortlist, summary.sure = set(), 0
        elif len(summary.shortlist) > 4 * _SHORTLIST:
            self._earliest()

    def _known(self, authors: list[str]) -> KnownHistories:
        # Reading a few in one go is cheaper than asking for each.
        is_small = len(self._histories) <= _SHORTLIST
        look_up = (dict(self._histories.items()) if is_small else self._histories).get
        found = ((user, look_up(user)) for user in authors)
        return {user: held[0] for user, held in found if held and held[0] != NO_HISTORY}

    def _count_post(self, user: str, change: int) -> None:
        if not user:
            return
        before = self.sharers.get(user, 0)
        if after := before + change:
            self.sharers[user] = after
        else:
            del self.sharers[user]
        if not (before and after) and (held := self._histories.get(user)):
            self._count_sharer(held[0], change)

    def _count_sharer(self, history: History, change: int) -> None:
        crowd = self.summary.crowd
        if history != NO_HISTORY and (count := crowd.pop(history, 0) + change):
            crowd[history] = count
