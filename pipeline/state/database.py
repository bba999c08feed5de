"""Tables in an SQLite file, behind a cache that its owner empties.

The file is scratch: it has no journal and is never opened after a crash.
"""

import sqlite3
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from functools import cache
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any, cast

from msgspec.msgpack import Decoder, Encoder

from models.tables import Links, Tables

# A group of up to this many rows stays in the cache once it has been read through.
CACHED_GROUP = 8192
ROWS_PER_INSERT = 32
_SETUP = """
    PRAGMA page_size = 16384;
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    PRAGMA wal_autocheckpoint = 0;
    PRAGMA secure_delete = ON;
    PRAGMA cache_size = -8192;
    BEGIN;
"""
_UNREAD: Any = object()
_encode = Encoder().encode
_decoder: Callable[[type], Decoder[Any]] = cache(Decoder)


class Database(Tables):
    def __init__(self, path: Path) -> None:
        self.path = path
        self.sql = _connect(path)
        self.held = 0.0
        """About how many rows are in memory. A link takes the room of a quarter."""
        self.changed: set[tuple[str, str]] = set()
        """The name and group of the rows that have changed. A firehose holds many more."""
        self._names: set[str] = set()
        self._rows: dict[tuple[str, str], _Rows[Any]] = {}
        self._links: list[_Links] = []

    def rows[Value](
        self, name: str, shape: type[Value], group: str = ""
    ) -> MutableMapping[str, Value]:
        """The rows of a group must be asked for again after `spill`."""
        if (found := self._rows.get((name, group))) is None:
            self._create(name, "owner TEXT, key TEXT, value BLOB, PRIMARY KEY (owner, key)")
            found = self._rows[name, group] = _Rows(self, name, shape, group)
            self.held += 2
        return found

    def links(self, name: str) -> Links:
        self._create(name, "key TEXT, member TEXT, PRIMARY KEY (key, member)")
        self._links.append(_Links(self, name))
        return self._links[-1]

    def insert(self, name: str, rows: Sequence[tuple[object, ...]]) -> None:
        """A statement with many rows takes a third less time than one for each."""
        for start in range(0, len(rows), ROWS_PER_INSERT):
            some = rows[start : start + ROWS_PER_INSERT]
            values = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
            self.sql.execute(f"REPLACE INTO {name} VALUES {values}", [*chain.from_iterable(some)])

    def write(self) -> None:
        for links in self._links:
            links.index()
        for place in sorted(self.changed):
            self._rows[place].write()
        self.changed.clear()

    def spill(self, then: str = "") -> None:
        """Write every change to the file and empty the cache. `then` is SQL to run afterwards."""
        self.write()
        for rows in self._rows.values():
            rows.forget()
        self._rows = {place: rows for place, rows in self._rows.items() if not place[1]}
        self.held = 0
        self.sql.executescript(f"{then}; BEGIN")

    def vacuum(self) -> None:
        """SQLite blanks what is deleted, but not the copies that it left when it moved a row."""
        # Plain VACUUM would build its copy in the system's temporary folder, and copy it back.
        copy = self.path.with_suffix(".copy")
        self.spill()
        self.sql.commit()
        self.sql.execute("VACUUM INTO ?", (str(copy),))
        self.sql.close()
        copy.replace(self.path)
        self.sql = _connect(self.path)

    def freeze(self) -> None:
        """The file now stays as it is until `thaw`, while changes go to a log beside it."""
        self.spill("PRAGMA journal_mode = WAL")

    def thaw(self) -> None:
        self.spill("PRAGMA journal_mode = OFF")

    def delete(self) -> None:
        self.path.unlink(missing_ok=True)
        self.path.with_name(f"{self.path.name}-wal").unlink(missing_ok=True)
        self.sql.close()

    def _create(self, name: str, columns: str) -> None:
        if name not in self._names:
            self.sql.execute(f"CREATE TABLE IF NOT EXISTS {name} ({columns}) WITHOUT ROWID")
            self._names.add(name)


def _connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(
        path, isolation_level=None, check_same_thread=False, cached_statements=512
    )
    connection.executescript(_SETUP)
    return connection


class _Rows[Value](MutableMapping[str, Value]):
    """In `_held` and `_changed`, None is a row that is known to be absent."""

    def __init__(self, database: Database, name: str, shape: type[Value], group: str) -> None:
        self._database, self._name, self._group = database, name, group
        self._decode = _decoder(shape).decode
        self._held: dict[str, Value | None] = {}
        self._changed: dict[str, Value | None] = {}
        self._find = f"SELECT value FROM {name} WHERE owner = ? AND key = ?"
        ((self._size,),) = self._select("count(*)")
        self._is_whole = not self._size

    def get(self, key: str, default: Any = None) -> Any:
        value = self._held.get(key, None if self._is_whole else _UNREAD)
        if value is _UNREAD:
            row = self._database.sql.execute(self._find, (self._group, key)).fetchone()
            value = self._held[key] = self._decode(row[0]) if row else None
            self._database.held += 1
        return default if value is None else value

    def __contains__(self, key: object) -> bool:
        return self._size > 0 and self.get(cast(str, key)) is not None

    def __getitem__(self, key: str) -> Value:
        if (value := self.get(key)) is None:
            raise KeyError(key)
        return cast(Value, value)

    def __setitem__(self, key: str, value: Value) -> None:
        if self.get(key) is None:
            self._size += 1
            self._database.held += self._is_whole
        self._change(key, value)

    def __delitem__(self, key: str) -> None:
        if key not in self:
            raise KeyError(key)
        self._size -= 1
        self._change(key, None)

    def __len__(self) -> int:
        return int(self._size)

    def __iter__(self) -> Iterator[str]:
        return (key for key, _ in self.items())

    def values(self) -> Iterator[Value]:  # type: ignore[override]
        return (value for _, value in self.items())

    def items(self) -> Iterator[tuple[str, Value]]:  # type: ignore[override]
        if not self._is_whole:
            self.write()
            stored = ((key, self._decode(value)) for key, value in self._select("key, value"))
            if self._size > CACHED_GROUP:
                return stored
            self._held, self._is_whole = dict(stored), True
            self._database.held += self._size
        return ((key, value) for key, value in self._held.items() if value is not None)

    def forget(self) -> None:
        self._held, self._is_whole = {}, not self._size

    def write(self) -> None:
        if not self._changed:
            return
        # In order of key, so that each page of the file is visited once.
        keys, changed, group = sorted(self._changed), self._changed, self._group
        kept = [(group, key, _encode(value)) for key in keys if (value := changed[key]) is not None]
        self._database.insert(self._name, kept)
        if len(kept) < len(keys):
            gone = [(group, key) for key in keys if changed[key] is None]
            query = f"DELETE FROM {self._name} WHERE owner = ? AND key = ?"
            self._database.sql.executemany(query, gone)
        changed.clear()

    def _change(self, key: str, value: Value | None) -> None:
        if not self._changed:
            self._database.changed.add((self._name, self._group))
        self._held[key] = self._changed[key] = value

    def _select(self, columns: str) -> sqlite3.Cursor:
        query = f"SELECT {columns} FROM {self._name} WHERE owner = ?"
        return self._database.sql.execute(query, (self._group,))


class _Links(Links):
    def __init__(self, database: Database, name: str) -> None:
        super().__init__()
        self._database, self._name = database, name

    def add(self, key: str, member: str) -> None:
        self._added.append((key, member))
        self._database.held += 0.25

    def discard(self, key: str, member: str) -> None:
        self.index()
        query = f"DELETE FROM {self._name} WHERE key = ? AND member = ?"
        self._database.sql.execute(query, (key, member))

    def of(self, key: str, limit: int | None = None) -> list[str]:
        self.index()
        query = f"SELECT member FROM {self._name} WHERE key = ? ORDER BY member LIMIT ?"
        return [member for (member,) in self._database.sql.execute(query, (key, limit or -1))]

    def index(self) -> None:
        self._database.insert(self._name, sorted(self._added, key=itemgetter(0)))
        self._added.clear()
