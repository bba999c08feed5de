"""When each cascade last had a post or a label, and so which to let go of first."""

from collections.abc import Mapping
from typing import NamedTuple

from pipeline.state.database import Database

# A cascade that is younger than this may yet get its verdict.
GRACE_SECONDS = 3600
AT_A_TIME = 500

_SCHEMA = """
    CREATE TABLE activity (holder TEXT PRIMARY KEY, time REAL, live INTEGER) WITHOUT ROWID;
    CREATE INDEX activity_by_time ON activity (time);
    CREATE INDEX live_by_time ON activity (time) WHERE live
"""
_UNJUDGED = "time < ? AND holder NOT IN (SELECT id FROM ranking)"


class Stir(NamedTuple):
    time: float
    live: bool
    """A cascade closes sooner while this holds for all that has stirred it."""


class Activity:
    def __init__(self, database: Database) -> None:
        self._database = database
        database.spill(_SCHEMA)

    def note(self, stirs: Mapping[str, Stir]) -> None:
        self._database.sql.executemany(
            "INSERT INTO activity VALUES (?, ?, ?) ON CONFLICT (holder) "
            "DO UPDATE SET time = max(time, excluded.time), live = live AND excluded.live",
            ((holder, *stir) for holder, stir in stirs.items()),
        )

    def remove(self, holder: str) -> None:
        self._database.sql.execute("DELETE FROM activity WHERE holder = ?", (holder,))

    def closed(self, before: float, if_live: float) -> list[str]:
        """Some that have been idle since then, and have no verdict, or have one no longer."""
        return self._idlest(_UNJUDGED, before) or self._idlest(f"live AND {_UNJUDGED}", if_live)

    def least_needed(self, now: float) -> list[str]:
        return self._idlest(_UNJUDGED, now - GRACE_SECONDS) or self._idlest("true")

    def _idlest(self, test: str, *values: float) -> list[str]:
        query = f"SELECT holder FROM activity WHERE {test} ORDER BY time LIMIT {AT_A_TIME}"
        return [holder for (holder,) in self._database.sql.execute(query, values)]
