"""A large dump's cascades, assembled on disk by the parts that the stream uses."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby
from operator import itemgetter

from models.cascade import Cascade, CascadeView, Node
from models.ledger import ShareLedger
from models.roots import RootIndex
from models.tables import Links
from pipeline.dumps.large import LargeDump
from pipeline.nodes import to_node
from topics.messages import Post


class Placed(RootIndex):
    """Every post of the dump, with its root."""

    def __init__(self, dump: LargeDump) -> None:
        super().__init__(dump.scratch)
        self._scratch = dump.scratch
        # Nothing is closed here, and accounts are forgotten before their posts come.
        self._by_holder = self._by_author = _Unkept()
        forgets = (post for post in dump.posts.in_any_order() if post.kind == "forget")
        for posts in (forgets, dump.posts):
            deque(self.add(self._as_nodes(posts)), maxlen=0)

    def __len__(self) -> int:
        """Distinct posts, deleted ones included."""
        return len(self._nodes)

    def standing(self) -> Iterator[tuple[str, Node]]:
        """Each post that is not deleted, after its root. That is empty if none was found."""
        for node in self._scratch.paced(self._nodes.values()):
            if node.id not in self._deleted:
                yield node.root or self._root_of(node.id), node

    def has_source(self, root: str) -> bool:
        node = self.get(root)
        return node is not None and node.kind == "source" and root not in self._deleted

    def views(self, labels: Mapping[str, str]) -> Iterator[CascadeView]:
        """Of each cascade that gets a verdict, in order of id. Holds one cascade at a time."""
        by_root = self._scratch.spool(tuple[str, Node], itemgetter(0))
        by_root.extend(pair for pair in self.standing() if pair[0])
        ledger = _ledger(by_root.in_any_order, labels)
        for root, pairs in groupby(by_root, itemgetter(0)):
            cascade = Cascade(root)
            for _, node in pairs:
                cascade.place(node.id, node)
            cascade.replace_histories(
                (user, ledger.history(user, root)) for user in cascade.sharers
            )
            if cascade.is_scored and (view := cascade.view()):
                yield view

    def _as_nodes(self, posts: Iterable[Post]) -> Iterator[Node]:
        for post in self._scratch.paced(posts):
            yield to_node(post)
            self.active.clear()
            self.cycles.clear()


def _ledger(
    placed: Callable[[], Iterator[tuple[str, Node]]], labels: Mapping[str, str]
) -> ShareLedger:
    """Only an account that shared a labelled cascade and another brings one any history."""
    ledger = ShareLedger()
    for root, label in labels.items():
        ledger.set_label(root, label)
    if labels:
        labelled = {node.author: root for root, node in placed() if root in labels and node.author}
        for root, node in placed():
            if (other := labelled.get(node.author, root)) != root:
                ledger.set_share(node.author, root, shared=True)
                ledger.set_share(node.author, other, shared=True)
    return ledger


class _Unkept(Links):
    def add(self, key: str, member: str) -> None:
        pass
