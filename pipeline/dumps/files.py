"""The files of a dump, alike for a folder, an archive and a single file."""

import bz2
import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Mapping
from compression import zstd
from contextlib import contextmanager
from dataclasses import dataclass
from errno import ENOSPC
from functools import cached_property, partial
from io import TextIOWrapper
from itertools import islice
from pathlib import PurePosixPath
from typing import IO, Any

import msgspec

from pipeline.dumps.dump import Sink
from pipeline.errors import UserError

MAX_RECORD_BYTES = 32 << 20
"""For a line, or for one JSON object on several."""
TOO_LONG = f"over the limit of {MAX_RECORD_BYTES >> 20} MiB"

_BLOCK_BYTES = 1 << 16
Opener = Callable[[], IO[bytes]]
_COMPRESSED_ENDING = re.compile(r"\.(gz|bz2|xz|zst)$")
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b\x08": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7z": lzma.open,
    b"\x28\xb5\x2f": zstd.open,
}
_DAMAGED = (
    tarfile.TarError,
    zipfile.BadZipFile,
    lzma.LZMAError,
    zlib.error,
    zstd.ZstdError,
    EOFError,
    OSError,
    NotImplementedError,
    UnicodeDecodeError,
    RecursionError,
)


def plain_path(path: PurePosixPath) -> str:
    """In lower case, and as it was before it was compressed."""
    return _COMPRESSED_ENDING.sub("", str(path).lower())


def suffix_of(path: PurePosixPath) -> str:
    return PurePosixPath(plain_path(path)).suffix


def is_damage(error: BaseException) -> bool:
    """Whether the fault is in what was unpacked, and not in this machine."""
    is_local = isinstance(error, PermissionError) or getattr(error, "errno", None) == ENOSPC
    return isinstance(error, _DAMAGED) and not is_local


def bounded_lines(file: IO[str]) -> Iterator[str]:
    """Lines, each cut off at `MAX_RECORD_BYTES`."""
    for line in iter(partial(file.readline, MAX_RECORD_BYTES), ""):
        yield line
        while len(line) == MAX_RECORD_BYTES and not line.endswith("\n"):
            line = file.readline(MAX_RECORD_BYTES)


@dataclass(frozen=True)
class Files:
    openers: Mapping[PurePosixPath, Opener]

    def under(self, folder: PurePosixPath) -> Files:
        if not folder.parts:
            return self
        inside = (path for path in self.openers if path.is_relative_to(folder))
        return Files({path.relative_to(folder): self.openers[path] for path in inside})

    def find(self, pattern: str) -> list[PurePosixPath]:
        """Paths whose `plain_path` ends in this glob pattern."""
        ending = re.compile("(?:^|/)" + re.escape(pattern).replace(r"\*", "[^/]*") + "$")
        last = pattern.rpartition("*")[2]
        names = self._plain_paths.items()
        found = [path for path, name in names if name.endswith(last) and ending.search(name)]
        return sorted(found, key=str)

    @cached_property
    def _plain_paths(self) -> dict[PurePosixPath, str]:
        return {path: plain_path(path) for path in self.openers}

    @contextmanager
    def open(self, path: PurePosixPath) -> Iterator[IO[bytes]]:
        """Decompressed, if need be."""
        with self.openers[path]() as file:
            decompress = _DECOMPRESSORS.get(file.read(3))
            file.seek(0)
            try:
                yield decompress(file) if decompress else file
            except _DAMAGED as error:
                if decompress and is_damage(error):
                    raise UserError(f"{path} is a damaged archive: {error}") from None
                raise

    @contextmanager
    def text(self, path: PurePosixPath, errors: str = "strict") -> Iterator[IO[str]]:
        with self.open(path) as file:
            try:
                yield TextIOWrapper(file, "utf-8-sig", errors)
            except UnicodeDecodeError:
                raise UserError(f"{path} is not UTF-8 text: save it as UTF-8") from None

    def head(self, path: PurePosixPath) -> bytes:
        """Enough of a file to tell its format by."""
        with self.open(path) as file:
            return file.read(4096).removeprefix(BOM_UTF8).lstrip()

    def read(self, path: PurePosixPath) -> bytes:
        with self.open(path) as file:
            # One read would first allocate all that it was allowed.
            blocks = iter(partial(file.read, _BLOCK_BYTES), b"")
            content = b"".join(islice(blocks, MAX_RECORD_BYTES // _BLOCK_BYTES))
        if len(content) == MAX_RECORD_BYTES:
            raise UserError(f"{path} is {TOO_LONG}")
        return content

    def json[Shape](
        self, path: PurePosixPath, shape: type[Shape], rejected: Sink[str]
    ) -> Shape | None:
        """A JSON file in this shape, or None with the reason added to `rejected`."""
        try:
            return msgspec.json.decode(self.read(path).removeprefix(BOM_UTF8), type=shape)
        except (ValueError, RecursionError) as error:
            rejected.append(f"{path}: {error}")
            return None

    def lines(self, path: PurePosixPath) -> Iterator[tuple[int, str]]:
        """The lines of a text file that are not blank, with their numbers."""
        with self.text(path) as text:
            for number, line in enumerate(bounded_lines(text), 1):
                if len(line) == MAX_RECORD_BYTES:
                    raise UserError(f"{path}:{number}: the line is {TOO_LONG}")
                if line := line.strip():
                    yield number, line
