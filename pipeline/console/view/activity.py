"""When each cascade last had a post or a label, and so which to let go of first."""

from collections.abc import Mapping

from pipeline.state.database import Database

# A cascade that is younger than this may yet get its verdict.
GRACE_SECONDS = 3600
AT_A_TIME = 500

_SCHEMA = """
    CREATE TABLE activity (holder TEXT PRIMARY KEY, time REAL) WITHOUT ROWID;
    CREATE INDEX activity_by_time ON activity (time)
"""


class Activity:
    def __init__(self, database: Database) -> None:
        self._database = database
        database.spill(_SCHEMA)

    def note(self, times: Mapping[str, float]) -> None:
        self._database.sql.executemany(
            "INSERT INTO activity VALUES (?, ?) "
            "ON CONFLICT (holder) DO UPDATE SET time = max(time, excluded.time)",
            times.items(),
        )

    def remove(self, holder: str) -> None:
        self._database.sql.execute("DELETE FROM activity WHERE holder = ?", (holder,))

    def unjudged(self, before: float) -> list[str]:
        """Some that have no verdict and have been idle since then, the longest idle first."""
        return self._idlest("time < ? AND holder NOT IN (SELECT id FROM ranking)", before)

    def least_needed(self, now: float) -> list[str]:
        return self.unjudged(now - GRACE_SECONDS) or self._idlest("true")

    def _idlest(self, test: str, *values: float) -> list[str]:
        query = f"SELECT holder FROM activity WHERE {test} ORDER BY time LIMIT {AT_A_TIME}"
        return [holder for (holder,) in self._database.sql.execute(query, values)]
