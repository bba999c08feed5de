"""Events inferred from the text and time of source posts.

A source follows the earliest source before it that is within the window and similar enough.
An event is a source that follows none, with all that follow it, directly or not. That
depends only on the set of sources, so any order of arrival gives the same events.

A window of the calendar with over `MAX_CELL` sources is halved until no part has more. No
source follows one across such a cut, which bounds both the comparisons and the event.
"""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from models.settings import EventSettings
from models.tree import Positions, climb

MAX_CELL = 4096

_BLOCK = 256
_COLUMNS = np.dtype(
    [("time", "f8"), ("tiebreak", "u8")]
    + [(name, "i8") for name in ("rank", "cell", "follows", "event")]
)


class Source(Struct, frozen=True):
    id: str
    time: float
    vector: NDArray[np.float16]
    """Unit length, or zero for a source without text."""


def topic_vectors(texts: NDArray[np.float16], centre: NDArray[np.float32]) -> NDArray[np.float16]:
    """Text vectors less their usual centre, so that one threshold suits any encoder."""
    centred = (texts - centre) * texts.any(axis=-1, keepdims=True)
    lengths = np.maximum(np.linalg.norm(centred, axis=-1, keepdims=True), 1e-6)
    return np.asarray(centred / lengths, np.float16)


class EventIndex:
    def __init__(self, settings: EventSettings, dimension: int) -> None:
        self._similarity = settings.similarity
        self._window = settings.window_seconds
        self._ids: list[str] = []
        self._rows: dict[str, int] = {}
        self._free: list[int] = []
        # A free row has no time.
        self._table = np.zeros(0, _COLUMNS)
        self._vectors = np.zeros((0, dimension), np.float32)
        self._order: Positions = np.zeros(0, np.int64)
        """The rows in use, earliest first."""

    def event_of(self, source_id: str) -> str:
        return self._ids[int(self._table["event"][self._rows[source_id]])]

    def topics(self, source_ids: Iterable[str]) -> NDArray[np.float32]:
        return self._vectors[[self._rows[source_id] for source_id in source_ids]]

    def members(self, events: Iterable[str]) -> dict[str, list[str]]:
        """The sources now in each of these events, in time order. A dissolved one is left out."""
        members: dict[str, list[str]] = {}
        wanted = [self._rows[event] for event in events if event in self._rows]
        rows = self._order[np.isin(self._table["event"][self._order], wanted)]
        for row, event in zip(rows.tolist(), self._table["event"][rows].tolist(), strict=True):
            members.setdefault(self._ids[event], []).append(self._ids[row])
        return members

    def update(self, sources: Iterable[Source], removed: Iterable[str] = ()) -> set[str]:
        """Add, replace and remove sources. Returns the events that gained or lost a member."""
        changed = [row for source in sources if (row := self._store(source)) is not None]
        gone = [self._rows.pop(source_id) for source_id in removed if source_id in self._rows]
        if not changed and not gone:
            return set()
        table = self._table[: len(self._ids)]
        table["time"][gone] = np.nan
        table["follows"][gone] = gone
        self._vectors[gone] = 0
        order = self._order = np.lexsort((table["tiebreak"], table["time"]))[: len(self._rows)]
        table["rank"][order] = np.arange(len(order))
        cells = _cells(table["time"][order] / self._window, table["tiebreak"][order])
        changed += order[cells != table["cell"][order]].tolist()
        table["cell"][order] = cells
        self._follow_again(changed, gone)

        events, _ = climb(table["follows"])
        moved = events != table["event"]
        moved[changed + gone] = True
        touched = np.union1d(events[moved], table["event"][moved])
        table["event"] = events
        self._free += gone
        return {self._ids[row] for row in touched}

    def _store(self, source: Source) -> int | None:
        """Write a source to its row. Returns the row, or None if nothing changed."""
        row = self._rows.get(source.id)
        if row is None:
            row = self._rows[source.id] = self._free.pop() if self._free else self._new_row()
            self._ids[row] = source.id
            self._table[row] = (np.nan, 0, 0, 0, row, row)
        elif self._table["time"][row] == source.time and np.array_equal(
            self._vectors[row], source.vector
        ):
            return None
        self._table["time"][row] = source.time
        # An id decides only between sources with the same time and text.
        parts = (source.vector.tobytes(), source.id.encode())
        digests = (blake2b(part, digest_size=4).digest() for part in parts)
        self._table["tiebreak"][row] = int.from_bytes(b"".join(digests))
        self._vectors[row] = source.vector
        return row

    def _new_row(self) -> int:
        row = len(self._ids)
        if row == len(self._table):
            self._table = np.pad(self._table, (0, row + _BLOCK), "empty")
            self._vectors = np.pad(self._vectors, ((0, row + _BLOCK), (0, 0)))
        self._ids.append("")
        return row

    def _follow_again(self, changed: list[int], gone: list[int]) -> None:
        table = self._table[: len(self._ids)]
        ranks, follows = table["rank"], table["follows"]
        stale = np.isin(follows, changed + gone)
        stale[changed] = True
        for rows, near, similar in self._compare(np.unique(changed).astype(np.int64)):
            is_earlier = ranks[rows, None] < ranks[follows[near]]
            stale[near[(similar & is_earlier).any(axis=0)]] = True
        stale[gone] = False
        for rows, near, similar in self._compare(np.flatnonzero(stale)):
            # Each source counts as similar to itself, so the first match is never a later one.
            follows[rows] = near[similar.argmax(axis=1)]

    def _compare(self, rows: Positions) -> Iterator[tuple[Positions, Positions, NDArray[np.bool_]]]:
        """For blocks of rows: the sources near in time, earliest first, and which are similar."""
        times, cells = self._table["time"], self._table["cell"]
        in_order = times[self._order]
        rows = rows[np.lexsort((times[rows], cells[rows]))]
        edges = (np.diff(cells[rows]) != 0) | (np.diff(times[rows] // self._window) != 0)
        for part in np.split(rows, np.flatnonzero(edges) + 1) if len(rows) else []:
            first = np.searchsorted(in_order, times[part[0]] - self._window)
            last = np.searchsorted(in_order, times[part[-1]] + self._window, "right")
            near = self._order[first:last]
            near = near[cells[near] == cells[part[0]]]
            vectors = self._vectors[near].T
            for block in np.split(part, range(_BLOCK, len(part), _BLOCK)):
                similar = self._vectors[block] @ vectors >= self._similarity
                similar &= np.abs(times[block, None] - times[near]) <= self._window
                yield block, near, similar | (block[:, None] == near)


def _cells(spans: NDArray[np.float64], tiebreaks: NDArray[np.uint64]) -> Positions:
    """For sorted times in windows: 0, or where they are crowded, a name for their cell."""
    cells = np.zeros(len(spans), np.int64)
    # Time decides the halves, and then the id, so that even one instant can be divided.
    keys = (spans % 1 * 2**32).astype(np.uint64) << 32 | tiebreaks & 0xFFFF_FFFF

    def divide(rows: Positions, bit: int, name: int) -> None:
        if len(rows) <= MAX_CELL or bit < 0:
            cells[rows] = name
        else:
            halves = keys[rows] >> bit & 1
            for half in (0, 1):
                divide(rows[halves == half], bit - 1, hash((name, half)))

    numbers, starts, sizes = np.unique(np.floor(spans), return_index=True, return_counts=True)
    for crowded in np.flatnonzero(sizes > MAX_CELL):
        divide(starts[crowded] + np.arange(sizes[crowded]), 63, int(numbers[crowded]))
    return cells


def group_by_event(sources: Sequence[Source], settings: EventSettings) -> list[list[Source]]:
    """The events of these sources. Both they and their members are in time order."""
    index = EventIndex(settings, len(sources[0].vector) if sources else 0)
    by_id = {source.id: source for source in sources}
    return [[by_id[id_] for id_ in ids] for ids in index.members(index.update(sources)).values()]


def event_numbers(sources: Sequence[Source], settings: EventSettings) -> Positions:
    """For each of these sources, the number of its event."""
    events = enumerate(group_by_event(sources, settings))
    numbers = {source.id: number for number, event in events for source in event}
    return np.array([numbers[source.id] for source in sources], int)
