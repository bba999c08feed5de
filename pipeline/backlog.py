"""Coalesces the changes to a cascade, a user or an event, whose cost grows with its size."""

from dataclasses import dataclass
from typing import NamedTuple

SECONDS_PER_ITEM = 0.001


class Cause(NamedTuple):
    """The input record behind a change."""

    offset: int
    arrived: float
    now: float
    """When it was read, on the monotonic clock."""
    written: float = 0
    """When it was put in its topic, by our own clock and not by a producer's."""


@dataclass(slots=True)
class _Entry:
    first: Cause
    changes: int
    due: float


class Backlog:
    """Keys with work outstanding.

    A key is due at once when half of it is new, so a burst costs a geometric series: linear in
    all. Any other is due after a wait in proportion to its size, so no last change is left out.
    """

    def __init__(self, longest_wait: float = 0.2) -> None:
        self._longest_wait = longest_wait
        self._entries: dict[str, _Entry] = {}

    @property
    def oldest_offset(self) -> int | None:
        """The first input offset whose work is not done."""
        return next((entry.first.offset for entry in self._entries.values()), None)

    def add(self, key: str, changes: int, size: int, cause: Cause) -> None:
        entry = self._entries.get(key)
        if entry is None:
            wait = min(size * SECONDS_PER_ITEM, self._longest_wait)
            entry = self._entries[key] = _Entry(cause, 0, cause.now + wait)
        entry.changes += changes
        if 2 * entry.changes >= size:
            entry.due = cause.now

    def clear(self) -> None:
        self._entries.clear()

    def take_due(self, now: float) -> dict[str, Cause]:
        """Remove the keys that are due. Each comes with the cause of its first change."""
        due = [key for key, entry in self._entries.items() if entry.due <= now]
        return {key: self._entries.pop(key).first for key in due}


def earliest(*offsets: int | None) -> int | None:
    return min((offset for offset in offsets if offset is not None), default=None)
