"""A row for each verdict, with what the queue is filtered, searched and ordered by."""

import json
import math
from collections.abc import Iterable
from typing import NamedTuple

from models.cascade import Node
from pipeline.console.api.answers import Estimate
from pipeline.console.api.questions import Filters, Order, Paged, Sorted
from pipeline.state.database import Database

_SCHEMA = """
    CREATE TABLE ranking (
        id TEXT UNIQUE, estimate TEXT, event TEXT, confident INTEGER, labelled INTEGER,
        priority REAL, risk REAL, posts INTEGER, posted REAL, uncertainty REAL, words TEXT
    );
    CREATE INDEX by_priority ON ranking (priority DESC, id, estimate, confident, labelled);
    CREATE INDEX by_event ON ranking (event, priority, estimate, confident, labelled, posts)
"""
_COLUMNS: dict[Order, str] = {
    "priority": "priority",
    "risk": "risk",
    "reach": "posts",
    "newest": "posted",
}


class EventRow(NamedTuple):
    id: str
    top: str
    posts: int
    labelled: int
    estimates: dict[str, int]


class Ranking:
    def __init__(self, database: Database) -> None:
        self._database = database
        database.spill(_SCHEMA)

    def put(self, root: str, estimate: Estimate, source: Node | None, is_labelled: bool) -> None:
        priority = estimate.risk * math.log2(1 + max(estimate.posts, 0))
        words = f"{root} {source.author} {source.text}" if source else root
        row = (
            *(root, estimate.label, estimate.event, estimate.confident, is_labelled),
            *(priority, estimate.risk, estimate.posts, source and source.time),
            *(estimate.opinion.uncertainty, words.casefold()),
        )
        self._database.insert("ranking", [row])

    def remove(self, root: str) -> None:
        self._database.sql.execute("DELETE FROM ranking WHERE id = ?", (root,))

    def roots(self) -> list[str]:
        return [root for (root,) in self._database.sql.execute("SELECT id FROM ranking")]

    def page(self, asked: Sorted) -> tuple[int, list[str]]:
        """How many cascades pass the filters, and those of this page."""
        chosen, values = _chosen(asked)
        ((total,),) = self._database.sql.execute(f"SELECT count(*) {chosen}", values)
        query = f"SELECT id {chosen} ORDER BY {_COLUMNS[asked.order]} DESC, id LIMIT ? OFFSET ?"
        rows = self._database.sql.execute(query, [*values, asked.limit, asked.offset])
        return total, [root for (root,) in rows]

    def events(self, asked: Paged) -> tuple[int, list[EventRow]]:
        """Likewise. Only cascades that pass the filters count towards an event."""
        chosen, values = _chosen(asked)
        sql = self._database.sql
        ((total,),) = sql.execute(f"SELECT count(DISTINCT event) {chosen}", values)
        query = (
            f"SELECT event {chosen} GROUP BY event ORDER BY sum(priority) DESC, event "
            "LIMIT ? OFFSET ?"
        )
        events = sql.execute(query, [*values, asked.limit, asked.offset]).fetchall()
        return total, [self._event(event, asked) for (event,) in events]

    def uncertainties(self, roots: Iterable[str]) -> dict[str, float]:
        """That of each one's crowd, for those that have a verdict and no label."""
        query = (
            "SELECT id, uncertainty FROM ranking "
            "WHERE id IN (SELECT value FROM json_each(?)) AND NOT labelled"
        )
        return dict(self._database.sql.execute(query, (json.dumps(list(roots)),)))

    def _event(self, event: str, filters: Filters) -> EventRow:
        chosen, values = _chosen(filters)
        # Beside max(), SQLite takes `id` from the row that has the maximum.
        query = (
            "SELECT max(priority) AS top, id, estimate, count(*), sum(posts), sum(labelled) "
            f"{chosen} AND event = ? GROUP BY estimate ORDER BY top DESC"
        )
        rows = self._database.sql.execute(query, [*values, event])
        _, tops, classes, counts, posts, labelled = zip(*rows, strict=True)
        estimates = dict(zip(classes, counts, strict=True))
        return EventRow(event, tops[0], sum(posts), sum(labelled), estimates)


def _chosen(filters: Filters) -> tuple[str, list[object]]:
    """A FROM and a WHERE clause, and the values for their placeholders."""
    tests: list[tuple[str, object]] = [
        (f"{column} = ?", value)
        for column in ("estimate", "event", "confident", "labelled")
        if (value := getattr(filters, column)) is not None
    ]
    tests += (("instr(words, ?)", word) for word in filters.search.casefold().split())
    where = " AND ".join(["true", *(test for test, _ in tests)])
    return f"FROM ranking WHERE {where}", [value for _, value in tests]
