"""Answers about many cascades."""

from collections import defaultdict
from datetime import UTC

from msgspec.structs import asdict, replace

from models.classes import class_of
from pipeline.console.api.answers import Agreement, Event, Events, Queue, Suggestion
from pipeline.console.api.questions import Filters, Paged, Sorted
from pipeline.console.view.crowds import uncertainty_removed
from pipeline.console.view.view import View

CANDIDATES = 50
AUDITED_LABELS = 2000


def queue(view: View, asked: Sorted) -> Queue:
    total, roots = view.ranking.page(asked)
    return Queue(total, [view.entry(root) for root in roots])


def events(view: View, asked: Paged) -> Events:
    total, rows = view.ranking.events(asked)
    return Events(
        total,
        [
            Event(event, sum(estimates.values()), posts, labelled, estimates, view.entry(top))
            for event, top, posts, labelled, estimates in rows
        ],
    )


def candidates(view: View, filters: Filters) -> list[str]:
    """The largest unlabelled cascades, since a label works through the sharers."""
    largest = Sorted(**asdict(filters), order="reach", limit=CANDIDATES)
    return view.ranking.page(replace(largest, labelled=False))[1]


def suggestion(view: View, root: str) -> Suggestion:
    removed = uncertainty_removed(view, root)
    return Suggestion(view.entry(root), len(removed), sum(removed.values()))


def agreement(view: View) -> list[Agreement]:
    """Of the latest labels that still stand, and that came after a verdict which is known."""
    days: defaultdict[str, list[bool]] = defaultdict(list)
    for root, given in dict(reversed(view.labels.latest(AUDITED_LABELS))).items():
        before = [old for old in view.verdicts.history(root) if old.time < given.time]
        if before and (truth := class_of(given.label, tuple(before[-1].probabilities))):
            days[f"{given.time.astimezone(UTC):%Y-%m-%d}"].append(truth == before[-1].label)
    return [Agreement(day, len(found), sum(found)) for day, found in sorted(days.items())]
