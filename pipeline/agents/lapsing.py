"""The holders of live posts, in the order in which they had one."""

from models.tables import Tables


class LapseQueue:
    """A firehose leaves too many holders to search them all for the idle ones."""

    def __init__(self, tables: Tables) -> None:
        self._batches = tables.rows("lapse_queue", tuple[float, list[str]])
        self._counts = tables.rows("lapse_counts", int)

    def add(self, holders: list[str], time: float) -> None:
        if holders:
            self._batches[str(self._taken + len(self._batches))] = time, holders

    def has_due(self, before: float) -> bool:
        first = self._batches.get(str(self._taken))
        return first is not None and first[0] < before

    def take(self, before: float, enough: int) -> list[str]:
        """Whole batches from before then. A holder may have had another post since."""
        holders: list[str] = []
        while len(holders) < enough and self.has_due(before):
            holders += self._batches.pop(str(self._taken))[1]
            self._counts["taken"] = self._taken + 1
        return holders

    @property
    def _taken(self) -> int:
        return self._counts.get("taken", 0)
