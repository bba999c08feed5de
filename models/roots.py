"""Which cascade each post belongs to, whatever the order of arrival."""

from collections import deque
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from models.cascade import Node
from models.tables import IN_MEMORY, Tables

Placement = tuple[str, str, Node | None]
"""Root, post id, and the post as that cascade should now hold it (None: not at all)."""

_ERASED = "-"


class RootIndex:
    """Every post by id. The placements it yields, applied in order, give the cascades.

    Of several copies of an id, the one with the lowest `_rank` stands. A deleted id stays
    deleted, but still leads its replies to their root. A post's holder is its root or, while
    it waits for one, itself.
    """

    def __init__(self, tables: Tables = IN_MEMORY) -> None:
        self._nodes = tables.rows("nodes", Node)
        self._deleted = tables.rows("deleted", bool)
        self._forgotten = tables.rows("forgotten", bool)
        self._by_author = tables.links("by_author")
        self._by_holder = tables.links("by_holder")
        # Only for posts that name no root:
        self._children = tables.links("children")
        self._inherited = tables.rows("inherited", str)
        self._waiting = tables.rows("waiting", bool)

        self.active: dict[str, Node] = {}
        """The holders that have gained a post, with the last, until the caller clears it."""
        self.cycles: list[Node] = []
        """Posts that closed a cycle in which none names a root, likewise."""

    @property
    def waiting(self) -> int:
        """How many posts wait for an ancestor that names their root."""
        return len(self._waiting)

    def get(self, post_id: str) -> Node | None:
        return self._nodes.get(post_id)

    def add(self, nodes: Iterable[Node]) -> Iterator[Placement]:
        for node in nodes:
            if node.kind == "delete":
                yield from self._delete(node.id)
            elif node.kind == "forget":
                yield from self._forget(node.id)
            else:
                if node.author in self._forgotten:
                    yield from self._delete(node.id)
                if is_deleted := node.id in self._deleted:
                    node = _husk(node)
                elif node.author:
                    self._by_author.add(node.author, node.id)
                known = self._nodes.get(node.id)
                if known is None or _rank(node) < _rank(known):
                    yield from self._replace(known, node, is_deleted)

    def close(self, holder: str, limit: int) -> list[str]:
        """Drop up to `limit` of a holder's posts, as if they had never come. Returns their ids."""
        ids = self._by_holder.of(holder, limit)
        # The source goes first, so that what is left is never scored.
        if holder not in ids and self._root_of(holder) == holder:
            ids.append(holder)
        for post_id in ids:
            node = self._nodes.pop(post_id)
            self._by_holder.discard(holder, post_id)
            self._by_author.discard(node.author, post_id)
            if not node.root:
                self._children.discard(node.parent, post_id)
                self._inherited.pop(post_id, None)
                self._waiting.pop(post_id, None)
        return ids

    def _forget(self, account: str) -> Iterator[Placement]:
        self._forgotten[account] = True
        for post_id in self._by_author.of(account):
            self._by_author.discard(account, post_id)
            yield from self._delete(post_id)

    def _delete(self, post_id: str) -> Iterator[Placement]:
        if post_id in self._deleted:
            return
        self._deleted[post_id] = True
        if known := self._nodes.get(post_id):
            self._nodes[post_id] = _husk(known)
            self._by_author.discard(known.author, post_id)
            if root := self._root_of(post_id):
                yield root, post_id, None

    def _replace(self, known: Node | None, node: Node, is_deleted: bool) -> Iterator[Placement]:
        old_root = self._root_of(node.id) if known else ""
        if known and not known.root:
            self._children.discard(known.parent, node.id)
        self._nodes[node.id] = node
        root = node.root
        if not root:
            self._children.add(node.parent, node.id)
            root = self._root_of(node.parent)
            if (known or not root) and self._is_own_ancestor(node):
                root = ""
                if not is_deleted:
                    self.cycles.append(node)

        yield from self._move(node, old_root if known else None, root, is_deleted)
        # A post and the descendants that rely on it always move together.
        if root != old_root and (known or self._waiting):
            for post in list(self._descendants(node)):
                yield from self._move(post, self._root_of(post.id), root, post.id in self._deleted)

    def _move(
        self, post: Node, old_root: str | None, root: str, is_deleted: bool
    ) -> Iterator[Placement]:
        if old_root is not None:
            self._by_holder.discard(old_root or post.id, post.id)
            self._inherited.pop(post.id, None)
            self._waiting.pop(post.id, None)
        self._by_holder.add(root or post.id, post.id)
        self.active[root or post.id] = post
        if not root:
            self._waiting[post.id] = True
        elif not post.root:
            self._inherited[post.id] = root
        if not is_deleted:
            if old_root and old_root != root:
                yield old_root, post.id, None
            if root:
                yield root, post.id, post

    def _root_of(self, post_id: str) -> str:
        node = self._nodes.get(post_id)
        return (node.root or self._inherited.get(post_id, "")) if node else ""

    def _ancestors(self, node: Node) -> Iterator[Node]:
        while (parent := self._nodes.get(node.parent)) and not parent.root:
            yield (node := parent)

    def _descendants(self, top: Node) -> Iterator[Node]:
        queue = deque([top.id])
        while queue:
            for child in self._children.of(queue.popleft()):
                if child != top.id:
                    queue.append(child)
                    yield self._nodes[child]

    def _is_own_ancestor(self, node: Node) -> bool:
        """A cycle is no longer than the family below it, so the shorter walk ends the search."""
        below = self._descendants(node)
        for ancestor in self._ancestors(node):
            if ancestor.id == node.id:
                return True
            if next(below, None) is None:
                break
        return False


def _husk(node: Node) -> Node:
    """What is left of a deleted post: enough to rank its copies and to lead its replies."""
    return replace(node, author=node.author and _ERASED, text=node.text and _ERASED)


def _rank(node: Node) -> tuple[object, ...]:
    """A source first, then the copy that says more, then the earliest, then by value."""
    missing = (not node.root, not node.text, not node.author, not node.parent)
    return node.kind != "source", missing, node
