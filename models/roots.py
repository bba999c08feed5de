"""Which cascade each post belongs to, whatever the order of arrival."""

from collections.abc import Iterable, Iterator

from models.cascade import Node

Placement = tuple[str, str, Node | None]
"""Root, post id, and the post as that cascade should now hold it (None: not at all)."""


class RootIndex:
    """Every post by id. The placements it yields, applied in order, give the cascades.

    Of several copies of an id, the one with the lowest `_rank` stands. A deleted id stays
    deleted, but still leads its replies to their root.
    """

    def __init__(self) -> None:
        self._nodes: dict[str, Node] = {}
        self._deleted: set[str] = set()
        # Only for posts that name no root:
        self._children: dict[str, set[str]] = {}
        self._inherited: dict[str, str] = {}
        self._rootless = 0

    @property
    def waiting(self) -> int:
        """How many posts wait for an ancestor that names their root."""
        return self._rootless - len(self._inherited)

    def add(self, nodes: Iterable[Node]) -> Iterator[Placement]:
        for node in nodes:
            known = self._nodes.get(node.id)
            if node.kind == "delete":
                self._deleted.add(node.id)
                if root := self._root_of(node.id):
                    yield root, node.id, None
            elif known is None or _rank(node) < _rank(known):
                yield from self._replace(known, node)

    def _replace(self, known: Node | None, node: Node) -> Iterator[Placement]:
        old_root = ""
        if known:
            old_root = self._root_of(node.id)
            if not known.root:
                self._children[known.parent].remove(node.id)
                self._rootless -= 1
        self._nodes[node.id] = node
        if not node.root:
            self._children.setdefault(node.parent, set()).add(node.id)
            self._rootless += 1

        root = node.root or self._root_of(node.parent)
        if root and known and not node.root and self._descends_from_itself(node):
            root = ""
        # A post and the descendants that rely on it always move together.
        moving = [node] if root == old_root else self._with_descendants(node)
        for post in moving:
            if root and not post.root:
                self._inherited[post.id] = root
            else:
                self._inherited.pop(post.id, None)
            if post.id in self._deleted:
                continue
            if old_root and old_root != root:
                yield old_root, post.id, None
            if root:
                yield root, post.id, post

    def _root_of(self, post_id: str) -> str:
        node = self._nodes.get(post_id)
        return (node.root or self._inherited.get(post_id, "")) if node else ""

    def _with_descendants(self, top: Node) -> list[Node]:
        family = [top]
        for node in family:
            if children := self._children.get(node.id):
                family.extend(self._nodes[child] for child in sorted(children) if child != top.id)
        return family

    def _descends_from_itself(self, node: Node) -> bool:
        return any(post.id == node.parent for post in self._with_descendants(node))


def _rank(node: Node) -> tuple[object, ...]:
    """A source first, then the copy that says more, then the earliest, then by value."""
    missing = (not node.root, not node.text, not node.author, not node.parent)
    return node.kind != "source", missing, node
