"""What is known of a cascade before any model reads it."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from models.cascade import CascadeView
from models.classes import Classes
from models.fusion.features import shape_features
from models.opinions import History, KnownHistories, beliefs


class Profile(Struct, frozen=True, array_like=True, gc=False):
    span: float
    """Seconds from the source to the last post, or -1 for a source alone."""
    shape: list[float]
    author: str
    accounts: frozenset[str]
    """The authors of the posts in view."""
    size: int
    """How many accounts `belief` is spread over."""
    has_more_accounts: bool
    known: KnownHistories
    belief: list[float]
    """The sum of the known accounts' beliefs in each class."""


def profile_of(view: CascadeView, classes: Classes, alpha: float) -> Profile:
    accounts = frozenset(view.authors) - {""}
    # The first snapshots of format 1 name no account, and only count each history.
    histories = view.known.values() if view.authors else Counter(dict(view.crowd)).elements()
    return Profile(
        span=max(view.delays) if len(view.delays) > 1 else -1,
        shape=shape_features(view).tolist(),
        author=view.authors[0] if view.authors else "",
        accounts=accounts,
        size=len(accounts) or view.sharers,
        has_more_accounts=view.sharers > len(accounts),
        known=view.known,
        belief=summed_belief(histories, classes, alpha),
    )


def summed_belief(histories: Iterable[History], classes: Classes, alpha: float) -> list[float]:
    return list(beliefs(sorted(histories), classes, alpha).sum(axis=0).tolist())
