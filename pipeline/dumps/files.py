"""The files of a dump, alike for a folder, an archive and a single file.

Archives are read in memory and never unpacked, so they cannot write anywhere.
"""

import io
import lzma
import re
import tarfile
import zipfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, TypeVar, cast

import msgspec

from pipeline.errors import UserError

MAX_ARCHIVE_BYTES = 2 << 30
MAX_ARCHIVE_FILES = 1_000_000
MAX_TAR_HEADER_BYTES = 1 << 14

_Shape = TypeVar("_Shape")
Opener = Callable[[], IO[bytes]]
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz")
_DAMAGED = (
    tarfile.TarError,
    zipfile.BadZipFile,
    lzma.LZMAError,
    zlib.error,
    EOFError,
    OSError,
    NotImplementedError,
    UnicodeDecodeError,
    RecursionError,
)


@dataclass(frozen=True)
class Files:
    openers: Mapping[PurePosixPath, Opener]

    def under(self, folder: PurePosixPath) -> "Files":
        if not folder.parts:
            return self
        inside = (path for path in self.openers if path.is_relative_to(folder))
        return Files({path.relative_to(folder): self.openers[path] for path in inside})

    def find(self, pattern: str) -> list[PurePosixPath]:
        """Paths that end in this lower-case glob pattern, in any letter case."""
        ending = re.compile("(?:^|/)" + re.escape(pattern).replace(r"\*", "[^/]*") + "$")
        last = pattern.rpartition("*")[2]
        names = self._lower_case.items()
        found = [path for path, name in names if name.endswith(last) and ending.search(name)]
        return sorted(found, key=str)

    @cached_property
    def _lower_case(self) -> dict[PurePosixPath, str]:
        return {path: str(path).lower() for path in self.openers}

    def open(self, path: PurePosixPath) -> IO[bytes]:
        return self.openers[path]()

    def read(self, path: PurePosixPath) -> bytes:
        with self.open(path) as file:
            return file.read()

    def json(self, path: PurePosixPath, shape: type[_Shape], rejected: list[str]) -> _Shape | None:
        """A JSON file in this shape, or None with the reason added to `rejected`."""
        try:
            return msgspec.json.decode(self.read(path).removeprefix(BOM_UTF8), type=shape)
        except (ValueError, RecursionError) as error:
            rejected.append(f"{path}: {error}")
            return None

    def lines(self, path: PurePosixPath) -> list[tuple[int, str]]:
        """The lines of a text file that are not blank, with their numbers."""
        try:
            with io.TextIOWrapper(self.open(path), encoding="utf-8-sig") as text:
                stripped = enumerate(map(str.strip, text), 1)
                return [(number, line) for number, line in stripped if line]
        except UnicodeDecodeError:
            raise UserError(f"{path} is not UTF-8 text: save it as UTF-8") from None


@contextmanager
def open_files(path: Path) -> Iterator[Files]:
    if not path.exists():
        raise UserError(f"{path} does not exist")
    if path.is_dir():
        found = (file for file in path.rglob("*") if file.is_file())
        yield _visible({str(file.relative_to(path)): _opener(file) for file in found})
        return
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                members = [member for member in archive.infolist() if not member.is_dir()]
                _check_size(path, len(members), sum(member.file_size for member in members))
                _check_methods(path, members)
                yield _visible({item.filename: partial(archive.open, item) for item in members})
        elif archived := _open_tar(path):
            with archived:
                yield _visible(_read_tar(path, archived))
        elif path.suffix.lower() in _ARCHIVE_SUFFIXES:
            raise UserError(f"{path} is a damaged archive")
        else:
            yield Files({PurePosixPath(path.name): _opener(path)})
    except PermissionError:
        raise
    except _DAMAGED as error:
        raise UserError(f"{path} is a damaged archive: {error}") from None


def _opener(file: Path) -> Opener:
    return lambda: file.open("rb")


class _BoundedMember(tarfile.TarInfo):
    """tarfile reads a long name or an extended header whole, whatever size it claims."""

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        if self.size < 0 or (not self.isfile() and self.size > MAX_TAR_HEADER_BYTES):
            raise UserError(f"{archive.name!s} has a header of {self.size:,} bytes: it is damaged")
        return cast(tarfile.TarInfo, super()._proc_member(archive))  # type: ignore[misc]


def _open_tar(path: Path) -> tarfile.TarFile | None:
    try:
        return tarfile.open(path, tarinfo=_BoundedMember)
    except tarfile.TarError:
        return None


def _read_tar(path: Path, archive: tarfile.TarFile) -> dict[str, Opener]:
    openers: dict[str, Opener] = {}
    size = 0
    for count, member in enumerate(archive, 1):
        size += abs(member.size) + len(member.name) + sum(map(len, member.pax_headers.values()))
        _check_size(path, count, size)
        if member.isfile() and (content := archive.extractfile(member)):
            openers[member.name] = partial(io.BytesIO, content.read())
    # A compressed stream's checksum is tested only at its end, past the tar's padding.
    archive.fileobj.read(1 << 20)
    return openers


def _check_methods(path: Path, members: list[zipfile.ZipInfo]) -> None:
    """With any other method, zipfile expands a block without bound."""
    for member in members:
        is_encrypted = member.flag_bits & 1
        if is_encrypted or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UserError(f"{path} is encrypted, or not deflated: unpack it and name the folder")


def _check_size(path: Path, files: int, size: int) -> None:
    if files > MAX_ARCHIVE_FILES or size > MAX_ARCHIVE_BYTES:
        raise UserError(
            f"{path} holds more than {MAX_ARCHIVE_BYTES >> 30} GiB or {MAX_ARCHIVE_FILES:,} files: "
            "unpack it and name the folder"
        )


def _visible(openers: Mapping[str, Opener]) -> Files:
    """Leave out hidden files and folders, such as the `._*` files that macOS adds."""
    paths = {PurePosixPath(name): opener for name, opener in openers.items()}
    return Files(
        {
            path: opener
            for path, opener in paths.items()
            if not any(part.startswith(".") for part in path.parts)
        }
    )
