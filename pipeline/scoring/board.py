"""Decides which verdicts to publish as readings come in. It does no input or output."""

from collections.abc import Iterable, Mapping
from itertools import batched, chain, islice

import msgspec
from cachetools import LRUCache

from models.detector import Detector, Reading
from models.judge import Judge, Judgement
from models.tables import Tables
from pipeline.backlog import Backlog, Cause, earliest
from pipeline.kafka.records import Envelope
from pipeline.scoring.shelf import Shelf

# Long enough that a busy event of many cascades does not flood `verdicts`.
LONGEST_WAIT = 30.0
# Per round, so that a large event does not hold up a cascade that has just changed.
CHANGED_PER_ROUND = 2048
MEMBERS_PER_ROUND = 256
LOADED_AT_ONCE = 1024
# In accounts, of about 100 bytes. The rest of a reading counts as 50.
OPENED_READINGS = 400_000

_decode = msgspec.msgpack.Decoder(Reading).decode


class Board:
    """A cascade whose posts have changed is judged at once.

    The other members of its event, and a cascade with only a new crowd, wait for a round.
    """

    def __init__(
        self, detector: Detector, version: str, tables: Tables, confident: Mapping[str, str]
    ) -> None:
        self._detector, self._version = detector, version
        self._shelf = Shelf(tables)
        self._opened: LRUCache[str, Reading] = LRUCache(OPENED_READINGS, _weight)
        self._judge = Judge(detector, self._open, confident)
        self._events = Backlog(LONGEST_WAIT)
        self._crowds = Backlog()
        self._changed: dict[str, Cause] = {}
        self._sweep: dict[str, None] = {}
        """The members and crowds that were due, and that rounds have yet to reach."""
        self._sweep_offset: int | None = None
        stored = map(_decode, self._shelf.all_by(version))
        for readings in batched(stored, LOADED_AT_ONCE, strict=False):
            self._judge.update(readings)

    @property
    def is_behind(self) -> bool:
        """Whether the last round left verdicts that are due."""
        return bool(self._changed or self._sweep)

    @property
    def oldest_offset(self) -> int | None:
        """The first reading whose verdicts have not all been taken."""
        return earliest(
            next((cause.offset for cause in self._changed.values()), None),
            self._sweep_offset if self._sweep else None,
            self._events.oldest_offset,
            self._crowds.oldest_offset,
        )

    def add(self, records: Iterable[tuple[str, Envelope]], cause: Cause, is_new: bool) -> None:
        """Take in readings by root. Unless `is_new`, their verdicts are already published."""
        latest: set[str] = set()
        reshaped: set[str] = set()
        for root, record in records:
            if news := self._shelf.put(root, record, cause.written):
                self._opened.pop(root, None)
                latest.add(root)
                if news == "posts":
                    reshaped.add(root)
                if is_new and news == "crowd":
                    self._crowds.add(root, 1, 1, cause)
                elif is_new and root not in self._changed:
                    self._changed[root] = cause._replace(arrived=record.arrived)
        # What only another model has read is left out until this one reads it.
        readings = [self._open(root) for root in reshaped if self._shelf.get(root, self._version)]
        events = self._judge.update(readings, reshaped - {reading.id for reading in readings})
        events.update(map(self._judge.events.event_of, latest & self._judge.roots))
        if is_new:
            for event, members in self._judge.events.members(events).items():
                self._events.add(
                    event, sum(root in latest for root in members), len(members), cause
                )

    def revise_all(self, offset: int) -> None:
        """For a model that is new, and so has published none of what it has read."""
        self._sweep, self._sweep_offset = dict.fromkeys(self._judge.roots), offset

    def take(
        self, now: float, with_members: bool = True
    ) -> tuple[list[Judgement], set[str], list[float]]:
        """What to publish, the verdicts to withdraw, and when each changed cascade's input came."""
        if with_members and not self._sweep:
            self._start_sweep(now)
        changed = dict(islice(self._changed.items(), CHANGED_PER_ROUND))
        roots = {*changed, *islice(self._sweep, MEMBERS_PER_ROUND if with_members else 0)}
        for root in roots:
            self._sweep.pop(root, None)
        for root in changed:
            del self._changed[root]
        withdrawn = {root for root in changed if root not in self._shelf}
        judgements = self._judge.judge(roots)
        judged = (judgement.reading.id for judgement in judgements)
        return judgements, withdrawn, [changed[root].arrived for root in judged if root in changed]

    def _start_sweep(self, now: float) -> None:
        self._sweep_offset = earliest(self._events.oldest_offset, self._crowds.oldest_offset)
        events = self._judge.events.members(self._events.take_due(now))
        self._sweep = dict.fromkeys(chain(*events.values(), self._crowds.take_due(now)))

    def _open(self, root: str) -> Reading:
        if (reading := self._opened.get(root)) is None:
            reading = _decode(self._shelf.get(root, self._version) or b"")
            if (known := self._shelf.crowd_of(root)) is not None:
                reading = self._detector.with_crowd(reading, known)
            self._opened[root] = reading
        return reading


def _weight(reading: Reading) -> int:
    return 50 + len(reading.profile.accounts)
