"""A folder at an fsspec URL, whose files are written whole or not at all."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import fsspec
from fsspec.implementations.local import LocalFileSystem

from pipeline.errors import UserError
from pipeline.settings import Settings


class StorageError(UserError):
    pass


@dataclass(frozen=True)
class Folder:
    files: fsspec.AbstractFileSystem
    path: str

    def __truediv__(self, name: str) -> Folder:
        return replace(self, path=f"{self.path}/{name}")

    def __str__(self) -> str:
        return self.path if self._is_local else _masked(self.files.unstrip_protocol(self.path))

    def names(self) -> list[str]:
        """Its files and folders in order, without hidden ones. A missing folder is empty."""
        with suppress(FileNotFoundError), self._explained("list"):
            paths = self.files.ls(self.path, detail=False)
            names = (path.rpartition("/")[2] for path in paths if path.rstrip("/") != self.path)
            return sorted(name for name in names if not name.startswith("."))
        return []

    def read(self, name: str) -> bytes:
        with self._explained("read"):
            return bytes(self.files.cat_file(f"{self.path}/{name}"))

    def write(self, name: str, content: bytes) -> None:
        with self._explained("write"):
            if self._is_local:
                _write_durably(Path(self.path, name), content)
            else:
                self.files.pipe_file(f"{self.path}/{name}", content)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError), self._explained("remove from"):
            self.files.rm_file(f"{self.path}/{name}")

    @property
    def _is_local(self) -> bool:
        return isinstance(self.files, LocalFileSystem)

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Each file system raises its own kinds.
            if isinstance(error, FileNotFoundError) and action != "write":
                raise
            raise StorageError(_masked(f"cannot {action} {self}: {error}")) from None


def open_storage(settings: Settings) -> Folder:
    url = settings.storage or str(settings.home)
    try:
        # Other machines write here too, so a listing is never reused.
        files, path = fsspec.url_to_fs(url, use_listings_cache=False)
    except (ValueError, ImportError) as error:
        raise UserError(_masked(f"cannot use `storage` {url}: {error}")) from None
    return Folder(files, path.rstrip("/"))


def _masked(text: str) -> str:
    """Without the password of any URL in it."""
    return re.sub(r"(://[^\s/:@]*):\S*@", r"\1:***@", text)


def _write_durably(path: Path, content: bytes) -> None:
    """Unlike an object in S3, a local file is seen while it is being written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
        os.fsync(folder)
    finally:
        os.close(folder)
        partial.unlink(missing_ok=True)
