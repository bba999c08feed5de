"""Every label that each cascade was given, in the order in which they take effect."""

from datetime import UTC, datetime

from msgspec.msgpack import Decoder, encode

from pipeline.console.api.answers import GivenLabel
from pipeline.state.database import Database
from topics.messages import Label
from topics.times import EARLIEST, LATEST

_SCHEMA = """
    CREATE TABLE given (
        root TEXT, time REAL, position INTEGER, content BLOB, PRIMARY KEY (root, time, position)
    ) WITHOUT ROWID;
    CREATE INDEX given_by_time ON given (time)
"""
_NEWEST_FIRST = "ORDER BY time DESC, position DESC LIMIT ?"

_decode = Decoder(GivenLabel).decode


def as_given(label: Label, arrived: float, offset: int) -> GivenLabel:
    """As in the stream, a missing or future time counts as the time of arrival."""
    arrival = datetime.fromtimestamp(min(arrived, LATEST.timestamp()), UTC)
    time = max(EARLIEST, min(label.time or arrival, arrival))
    return GivenLabel(label.label, label.by, label.reason, label.event, time, offset)


class Labels:
    def __init__(self, database: Database) -> None:
        self._database = database
        database.spill(_SCHEMA)

    def add(self, root: str, given: GivenLabel) -> None:
        """Adding one again changes nothing."""
        self._database.insert(
            "given", [(root, given.time.timestamp(), given.offset, encode(given))]
        )

    def remove(self, root: str) -> None:
        self._database.sql.execute("DELETE FROM given WHERE root = ?", (root,))

    def roots(self) -> list[str]:
        return [root for (root,) in self._database.sql.execute("SELECT DISTINCT root FROM given")]

    def of(self, root: str, limit: int) -> list[GivenLabel]:
        """Newest first, retractions included."""
        query = f"SELECT content FROM given WHERE root = ? {_NEWEST_FIRST}"
        return [_decode(row[0]) for row in self._database.sql.execute(query, (root, limit))]

    def standing(self, root: str) -> GivenLabel | None:
        return next((given for given in self.of(root, 1) if given.label), None)

    def latest(self, limit: int) -> list[tuple[str, GivenLabel]]:
        """Of any cascade, newest first."""
        rows = self._database.sql.execute(
            f"SELECT root, content FROM given {_NEWEST_FIRST}", [limit]
        )
        return [(root, _decode(content)) for root, content in rows]
