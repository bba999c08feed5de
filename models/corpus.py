"""Cascades and opinions for a finished set of posts, from the parts that the stream uses."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from models.cascade import Cascade, CascadeView, Node
from models.ledger import ShareLedger
from models.roots import RootIndex


def assemble(nodes: Iterable[Node]) -> dict[str, Cascade]:
    """Cascades by root, including those whose source is missing."""
    cascades: dict[str, Cascade] = {}
    for root, post_id, node in RootIndex().add(nodes):
        if root not in cascades:
            cascades[root] = Cascade(root)
        cascades[root].place(post_id, node)
    return {root: cascade for root, cascade in cascades.items() if cascade.nodes}


def views_with_opinions(
    cascades: Mapping[str, Cascade],
    labels: Mapping[str, str],
    events: Mapping[str, str] | None = None,
) -> list[CascadeView]:
    """A view of each cascade that has a source, in order of id.

    A cascade never sees its own label. With `events`, it sees no label of its own event either.
    """
    ledger = ShareLedger()
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for root, cascade in cascades.items():
        ledger.set_label(root, labels.get(root))
        for user in cascade.sharers:
            ledger.set_share(user, root, shared=True)
        groups[events.get(root, root) if events else root].append(root)

    for group in groups.values():
        hidden = group if len(group) > 1 else []
        for root in hidden:
            ledger.set_label(root, None)
        for root in group:
            for user in cascades[root].sharers:
                cascades[root].set_history(user, ledger.history(user, root))
        for root in hidden:
            ledger.set_label(root, labels.get(root))
    return [view for root in sorted(cascades) if (view := cascades[root].view())]
