"""Cascades and opinions for a finished set of posts, from the parts that the stream uses."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from models.cascade import Cascade, CascadeView, Node
from models.classes import Classes, class_of, scheme_of
from models.ledger import ShareLedger
from models.roots import RootIndex


@dataclass(frozen=True)
class Corpus:
    """Cascades with what experts and the dump's makers said of them."""

    cascades: Mapping[str, Cascade]
    labels: Mapping[str, str]
    given_events: Mapping[str, str]
    test_ids: Collection[str] = ()
    timed_labels: Sequence[tuple[float, str, str | None]] = ()
    """When each label was given or retracted, in time order, with its source's id."""

    @cached_property
    def classes(self) -> Classes:
        return scheme_of(label for root, label in self.labels.items() if root in self.cascades)

    @cached_property
    def sources(self) -> list[Node]:
        """By time. An id decides only between sources that look the same to the model."""
        found = [(c.source, len(c.nodes)) for c in self.cascades.values() if c.source]
        found.sort(key=lambda pair: (pair[0].time, pair[0].text, pair[1], pair[0].id))
        return [source for source, _ in found]

    @cached_property
    def truth(self) -> dict[str, str]:
        """The class of each labelled cascade, in time order."""
        found = ((s.id, class_of(self.labels.get(s.id), self.classes)) for s in self.sources)
        return {root: name for root, name in found if name}

    def posted(self, root: str) -> float:
        return self.cascades[root].nodes[root].time

    def labels_before(self, moment: float) -> dict[str, str]:
        given = {root: label for time, root, label in self.timed_labels if time < moment}
        return {root: label for root, label in given.items() if label}

    def before(self, moment: float) -> Corpus:
        """The posts and labels that there were by then."""
        posts = (node for cascade in self.cascades.values() for node in cascade.nodes.values())
        cascades = assemble(node for node in posts if node.time < moment)
        timed = [label for label in self.timed_labels if label[0] < moment]
        past = Corpus(cascades, self.labels_before(moment), self.given_events, (), timed)
        return past.only({root for root, cascade in cascades.items() if cascade.source})

    def only(self, roots: Set[str]) -> Corpus:
        """These cascades, with nothing that was said of any other."""
        return Corpus(
            {root: cascade for root, cascade in self.cascades.items() if root in roots},
            {root: label for root, label in self.labels.items() if root in roots},
            {root: event for root, event in self.given_events.items() if root in roots},
            timed_labels=[label for label in self.timed_labels if label[1] in roots],
        )


def assemble(nodes: Iterable[Node]) -> dict[str, Cascade]:
    """Cascades by root, including those whose source is missing."""
    cascades: dict[str, Cascade] = {}
    for root, post_id, node in RootIndex().add(nodes):
        if root not in cascades:
            cascades[root] = Cascade(root)
        cascades[root].place(post_id, node)
    return {root: cascade for root, cascade in cascades.items() if cascade.nodes}


def ledger_of(
    cascades: Mapping[str, Cascade], labels: Mapping[str, str], users: set[str] | None = None
) -> ShareLedger:
    """The shares of these users, or of all."""
    ledger = ShareLedger()
    for root, cascade in cascades.items():
        ledger.set_label(root, labels.get(root))
        for user in cascade.sharers if users is None else users.intersection(cascade.sharers):
            ledger.set_share(user, root, shared=True)
    return ledger


def views_with_opinions(
    cascades: Mapping[str, Cascade],
    labels: Mapping[str, str],
    events: Mapping[str, str] | None = None,
) -> list[CascadeView]:
    """A view of each cascade that has a source, in order of id.

    A cascade never sees its own label. With `events`, it sees no label of its own event either.
    """
    # Most accounts share one cascade, and so bring it no history.
    shares = Counter(user for cascade in cascades.values() for user in cascade.sharers)
    returning = {user for user, count in shares.items() if count > 1}
    ledger = ledger_of(cascades, labels, returning)
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for root in cascades:
        groups[events.get(root, root) if events else root].append(root)

    for group in groups.values():
        hidden = group if len(group) > 1 else []
        for root in hidden:
            ledger.set_label(root, None)
        for root in group:
            histories = ((user, ledger.history(user, root)) for user in ledger.sharers_of(root))
            cascades[root].replace_histories(histories)
        for root in hidden:
            ledger.set_label(root, labels.get(root))
    return [view for root in sorted(cascades) if (view := cascades[root].view())]
