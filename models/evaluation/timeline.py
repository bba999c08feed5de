"""The served model on cascades as they unfold. No verdict uses a later post, share or label."""

from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from math import inf
from typing import NamedTuple

from models.cascade import Cascade, CascadeView
from models.detector import Detector, Reading
from models.judge import Judge, Judgement
from models.ledger import ShareLedger
from models.prefixes import AGES, prefix, with_histories


class Look(NamedTuple):
    """A cascade is read at a moment, with the posts up to an age."""

    moment: float
    age: float
    root: str


@dataclass(frozen=True)
class Timeline:
    cascades: Mapping[str, Cascade]
    labels: Sequence[tuple[float, str, str | None]]
    """In time order. A look at the same moment comes first."""
    history: Collection[str] = ()
    """Cascades that are wholly known from the start."""

    def looks_at(self, root: str, until: float = inf) -> list[Look]:
        """At each of the usual ages before a moment, and then at that moment."""
        posted = self.posted(root)
        young = [Look(posted + age, age, root) for age in AGES.values() if posted + age < until]
        return [*young, Look(until, max(until - posted, 0), root)]

    def posted(self, root: str) -> float:
        return self.cascades[root].nodes[root].time

    def judge(
        self, detector: Detector, context: Sequence[Look], looks: Sequence[Look]
    ) -> dict[Look, Judgement]:
        """The judgement at each of `looks`. `context` is read too, and not judged."""
        ordered, wanted = sorted([*context, *looks]), set(looks)
        readings = detector.read_all(list(self.views(ordered)), explain=False)
        held: dict[str, Reading] = {}
        judge, found = Judge(detector, held.__getitem__), {}
        for _, group in groupby(zip(ordered, readings, strict=True), lambda pair: pair[0][:2]):
            latest = dict(group)
            held |= {reading.id: reading for reading in latest.values()}
            judge.update(list(latest.values()))
            due = {look.root: look for look in latest if look in wanted}
            for judgement in judge.judge(due.keys()):
                found[due[judgement.reading.id]] = judgement
        return found

    def views(self, looks: Sequence[Look]) -> Iterator[CascadeView]:
        """`looks` are in time order."""
        ledger = ShareLedger()
        finished = {root: self.cascades[root].view() for root in {look.root for look in looks}}
        shares = deque(sorted(self._shares()))
        labels = deque(self.labels)
        for moment, age, root in looks:
            # A view's delays are rounded to milliseconds.
            while shares and shares[0][0] <= moment + 0.0005:
                ledger.set_share(*shares.popleft()[1:], shared=True)
            while labels and labels[0][0] < moment:
                ledger.set_label(*labels.popleft()[1:])
            if view := finished[root]:
                yield with_histories(prefix(view, age), partial(ledger.history, root=root))

    def _shares(self) -> Iterator[tuple[float, str, str]]:
        """When, by whom, and of what."""
        for root, cascade in self.cascades.items():
            if source := cascade.source:
                for node in cascade.nodes.values():
                    if node.author:
                        time = -inf if root in self.history else max(node.time, source.time)
                        yield time, node.author, root
