"""Room on disk for what does not fit in memory. Its files have no names, so none is left behind."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, cast

from pipeline.dumps.spool import Spool
from pipeline.errors import UserError
from pipeline.state.database import Database

HELD_ROWS = 100_000
CACHE_KIB = 64 << 10


class Scratch(Database):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(cast(Path, ""))  # SQLite's name for a temporary file of its own.
        self.sql.execute(f"PRAGMA cache_size = -{CACHE_KIB}")
        self._file = file

    def spool[Item](
        self, shape: type[Item], key: Callable[[Item], Any] | None = None
    ) -> Spool[Item]:
        return Spool(shape, self._file, key)

    def make_room(self) -> None:
        if self.held > HELD_ROWS:
            self.spill()

    def paced[Item](self, items: Iterable[Item]) -> Iterator[Item]:
        """The same items, making room between them."""
        for item in items:
            yield item
            self.make_room()


@contextmanager
def open_scratch() -> Iterator[Scratch]:
    with TemporaryFile() as file, closing((scratch := Scratch(file)).sql):
        try:
            yield scratch
        except sqlite3.OperationalError as error:
            raise UserError(f"the temporary folder failed ({error}): set TMPDIR") from None
