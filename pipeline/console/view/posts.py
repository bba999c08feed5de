"""The posts that the console holds, in cascades, and who shared each cascade."""

from collections import defaultdict
from collections.abc import Iterable, MutableMapping

from models.cascade import Cascade, CascadeView, Node, Summary
from models.ledger import ShareLedger
from models.roots import RootIndex
from models.tables import Links, Tables
from pipeline.console.view.activity import Stir

Changes = dict[str, Node | None]


class _Apart(Tables):
    """The ledger and a cascade each have a table called `sharers`."""

    def __init__(self, tables: Tables, prefix: str) -> None:
        self._tables, self._prefix = tables, prefix

    def rows[Value](
        self, name: str, shape: type[Value], group: str = ""
    ) -> MutableMapping[str, Value]:
        return self._tables.rows(self._prefix + name, shape, group)

    def links(self, name: str) -> Links:
        return self._tables.links(self._prefix + name)


class Posts:
    """What the three agents do between them, with their classes, in one place."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._index = RootIndex(tables)
        self._indexed = tables.rows("nodes", Node)
        self._summaries = tables.rows("summaries", Summary)
        self.sources = tables.rows("sources", Node)
        self.ledger = ShareLedger(_Apart(tables, "ledger_"))
        self.changed_sources: set[str] = set()
        """Until the caller clears it."""

    def __len__(self) -> int:
        return len(self._indexed)

    def add(self, arrivals: Iterable[tuple[Node, float]]) -> dict[str, Stir]:
        """Takes posts with their times of arrival. Returns when each holder last gained one."""
        index, stirs = self._index, dict[str, Stir]()
        placed: defaultdict[str, Changes] = defaultdict(dict)
        for post, arrived in arrivals:
            for root, post_id, node in index.add([post]):
                placed[root][post_id] = node
            for holder, last in index.active.items():
                stirs[holder] = Stir(arrived, (index.get(holder) or last).live)
            index.active.clear()
        index.cycles.clear()
        for root, changes in placed.items():
            self._change(root, changes)
        return stirs

    def drop(self, holder: str, limit: int) -> int:
        """Let go of up to `limit` of a holder's posts. Returns how many went."""
        ids = self._index.close(holder, limit)
        self._change(holder, dict.fromkeys(ids))
        return len(ids)

    def cascade(self, root: str) -> Cascade:
        return Cascade(root, self._tables, self._summaries.get(root))

    def earliest(self, root: str) -> CascadeView | None:
        view = (cascade := self.cascade(root)).view()
        self._keep_summary(cascade)
        return view

    def _change(self, root: str, changes: Changes) -> None:
        cascade, authors = self.cascade(root), set[str]()
        for post_id, node in changes.items():
            old = cascade.place(post_id, node)
            authors.update(post.author for post in (old, node) if post and post.author)
        for author in authors:
            self.ledger.set_share(author, root, shared=author in cascade.sharers)
        self._keep_summary(cascade)
        if root in changes:
            self.changed_sources.add(root)
            if source := cascade.source:
                self.sources[root] = source
            else:
                self.sources.pop(root, None)

    def _keep_summary(self, cascade: Cascade) -> None:
        if cascade.summary.sure:
            self._summaries[cascade.root] = cascade.summary
        else:
            self._summaries.pop(cascade.root, None)
