"""The model store: a folder for each version, and a file that names the current one."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory


class ModelStore:
    def __init__(self, home: Path) -> None:
        self._folder = home / "models"
        self._pointer = self._folder / "current"

    def current(self) -> str | None:
        return self._pointer.read_text().strip() if self._pointer.exists() else None

    def path(self, version: str) -> Path:
        return self._folder / version

    def is_superseded(self, version: str) -> bool:
        """Whether this version is in the store, and another is current."""
        return version != self.current() and self.path(version).is_dir()

    @contextmanager
    def adding(self, version: str) -> Iterator[Path]:
        """A folder to fill. It enters the store whole, or not at all."""
        with self._scratch() as scratch:
            yield scratch / version
            (scratch / version).rename(self.path(version))

    def promote(self, version: str) -> None:
        with self._scratch() as scratch:
            (scratch / "current").write_text(version + "\n")
            (scratch / "current").replace(self._pointer)

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        self._folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=self._folder) as scratch:
            yield Path(scratch)


def new_version() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
