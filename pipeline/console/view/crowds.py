"""Accounts' opinions, and how a cascade's label reaches other cascades through its sharers."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import islice

from models.classes import Classes
from models.opinions import History, consensus
from models.settings import ModelSettings
from pipeline.console.view.view import View
from topics.messages import Opinion

# These bound the work. One label hardly moves the opinion of a busier account.
MAX_SHARERS = 1000
MAX_SHARES = 200


def opinion_of(view: View, account: str, seen_from: str = "") -> Opinion:
    """Seen from one of its cascades, that cascade's own label does not count."""
    return _opinion(view.posts.ledger.history(account, seen_from), view.verdicts.classes)


def linked(view: View, root: str) -> Counter[str]:
    """How many sharers it has in common with each other cascade."""
    shares = (other for _, shared in _returning_sharers(view, root) for other in shared)
    return Counter(other for other in shares if other != root)


def uncertainty_removed(view: View, root: str) -> dict[str, float]:
    """How far each unlabelled crowd's uncertainty would fall, were `root` labelled real or fake.

    Consensus adds up evidence, and a crowd's uncertainty is 1 / (1 + its evidence).
    """
    classes = view.verdicts.classes
    added: defaultdict[str, float] = defaultdict(float)
    for account, shared in _returning_sharers(view, root):
        _, first, *others = before = view.posts.ledger.history(account)
        after = (len(shared), first + 1, *others)
        gain = 1 / _opinion(after, classes).uncertainty - 1 / _opinion(before, classes).uncertainty
        for other in shared:
            added[other] += gain
    added.pop(root, None)
    return {
        other: uncertainty - uncertainty / (1 + uncertainty * added[other])
        for other, uncertainty in view.ranking.uncertainties(added).items()
    }


def _returning_sharers(view: View, root: str) -> Iterator[tuple[str, Collection[str]]]:
    for account in list(islice(view.posts.cascade(root).sharers, MAX_SHARERS)):
        if 1 < len(shared := view.posts.ledger.shared_by(account)) <= MAX_SHARES:
            yield account, shared


@lru_cache(maxsize=16_384)
def _opinion(history: History, classes: Classes) -> Opinion:
    return Opinion(*consensus([(history, 1)], classes, ModelSettings().base_uncertainty))
