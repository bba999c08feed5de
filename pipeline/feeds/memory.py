"""What a feed remembers between runs: how far it has come, and the posts that it follows."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from hashlib import blake2b
from pathlib import Path

from filelock import FileLock, Timeout

from pipeline.errors import UserError

FORMAT = 1
FOLLOWED_SECONDS = 7 * 86_400

_SETUP = f"""
    PRAGMA journal_mode = WAL;
    PRAGMA user_version = {FORMAT};
    CREATE TABLE IF NOT EXISTS cursor (only INTEGER PRIMARY KEY, time REAL);
    CREATE TABLE IF NOT EXISTS followed (digest INTEGER PRIMARY KEY, time REAL);
    CREATE INDEX IF NOT EXISTS followed_by_time ON followed (time);
"""


class Memory:
    """Nothing is stored until `save`. It holds no id, only a digest of each."""

    def __init__(self, sql: sqlite3.Connection) -> None:
        self._sql = sql
        self.cursor: float | None = sql.execute("SELECT max(time) FROM cursor").fetchone()[0]
        """Kafka has all that the feed saw up to this time."""

    def follow(self, post_id: str, time: float) -> None:
        self._sql.execute("REPLACE INTO followed VALUES (?, ?)", (_digest(post_id), time))

    def follows(self, post_id: str) -> bool:
        query = "SELECT 1 FROM followed WHERE digest = ?"
        return bool(self._sql.execute(query, (_digest(post_id),)).fetchone())

    def save(self, time: float) -> None:
        self.cursor = max(time, self.cursor or time)
        self._sql.execute("REPLACE INTO cursor VALUES (0, ?)", (self.cursor,))
        self._sql.execute("DELETE FROM followed WHERE time < ?", (self.cursor - FOLLOWED_SECONDS,))
        self._sql.commit()


@contextmanager
def open_memory(path: Path) -> Iterator[Memory]:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(f"{path}.lock", timeout=0), closing(sqlite3.connect(path)) as sql:
            if sql.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                raise UserError(f"{path} is in a newer format: upgrade Rumorline")
            sql.executescript(_SETUP)
            yield Memory(sql)
    except Timeout:
        raise UserError(f"another `ingest` is using {path}: stop it, or use another home") from None
    except sqlite3.DatabaseError as error:
        raise UserError(f"cannot use {path}: {error}. Without it, the feed starts now") from None


def _digest(post_id: str) -> int:
    return int.from_bytes(blake2b(post_id.encode(), digest_size=8).digest(), signed=True)
