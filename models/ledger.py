"""Who shared what, and how experts labelled it: the state behind users' opinions."""

from collections.abc import Collection

from msgspec import Struct

from models.classes import LABELS
from models.opinions import NO_HISTORY, History
from models.tables import IN_MEMORY, Tables

# Every share changes an exact history in all of the user's cascades. Past this many it is
# rounded, to a prime number of steps so that a simple ratio does not hover at a step's edge.
EXACT_SHARES = 1000
STEPS = 61

_COLUMN = {label: column for column, label in enumerate(LABELS)}


class Account(Struct, array_like=True, gc=False):
    shared: set[str]
    labelled: list[int] | None = None
    """How many of those carry each of `LABELS`. None if none does."""

    def history(self, own_label: str | None = None) -> History:
        """As it is seen by one of its cascades, which must not see its own label."""
        if not self.labelled:
            return NO_HISTORY
        total, counts = len(self.shared), self.labelled.copy()
        if own_label:
            counts[_COLUMN[own_label]] -= 1
        if total > EXACT_SHARES:
            total, counts = STEPS, [STEPS * count // total for count in counts]
        return (total, *counts) if any(counts) else NO_HISTORY

    def outline(self) -> object:
        """Changes whenever the history may have, for any cascade."""
        if not self.labelled:
            return None
        if len(self.shared) <= EXACT_SHARES:
            return len(self.shared), *self.labelled
        own = [label if self.labelled[column] else None for label, column in _COLUMN.items()]
        histories = [self.history(label) for label in (None, *own)]
        return None if histories[0] == NO_HISTORY else histories

    def count(self, label: str | None, change: int) -> None:
        if label:
            counts = self.labelled or [0] * len(LABELS)
            counts[_COLUMN[label]] += change
            self.labelled = counts if any(counts) else None


class ShareLedger:
    """Every change is absolute, so repeating one is harmless."""

    def __init__(self, tables: Tables = IN_MEMORY) -> None:
        self._accounts = tables.rows("accounts", Account)
        self._sharers = tables.links("sharers")
        self._labels = tables.rows("labels", str)

    def __len__(self) -> int:
        return len(self._accounts)

    def shared_by(self, user: str) -> Collection[str]:
        return account.shared if (account := self._accounts.get(user)) else ()

    def sharers_of(self, root: str) -> Collection[str]:
        return self._sharers.of(root)

    def set_share(self, user: str, root: str, shared: bool) -> bool:
        """Record that a user does or does not share a cascade.

        Returns whether that changes the user's history in other cascades.
        """
        account = self._accounts.get(user) or Account(set())
        if (root in account.shared) == shared:
            return False
        before = account.outline()
        if shared:
            account.shared.add(root)
            self._sharers.add(root, user)
        else:
            account.shared.remove(root)
            self._sharers.discard(root, user)
        account.count(self._labels.get(root), 1 if shared else -1)
        if account.shared:
            self._accounts[user] = account
        else:
            del self._accounts[user]
        return len(account.shared) > shared and account.outline() != before

    def set_label(self, root: str, label: str | None) -> list[str]:
        """Set or (with None) retract a label. Returns the users whose history changes elsewhere."""
        old = self._labels.pop(root, None)
        if label:
            self._labels[root] = label
        changed = []
        for user in self.sharers_of(root) if label != old else ():
            account = self._accounts[user]
            before = account.outline()
            account.count(old, -1)
            account.count(label, 1)
            self._accounts[user] = account
            if len(account.shared) > 1 and account.outline() != before:
                changed.append(user)
        return changed

    def history(self, user: str, root: str = "") -> History:
        """A sharer's history as `root` sees it: its own label counts as unlabelled."""
        account = self._accounts.get(user)
        if not account or not account.labelled:
            return NO_HISTORY
        return account.history(self._labels.get(root))
