"""What a dump comes in: a folder, an archive, a single file or standard input.

An archive's members are never written under their own names, so they cannot write anywhere.
"""

import shutil
import sys
import tarfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import IO, cast

from pipeline.dumps.files import Files, Opener, is_damage, suffix_of
from pipeline.errors import UserError

STANDARD_INPUT = Path("-")
MAX_ARCHIVE_BYTES = 2 << 30
MAX_ARCHIVE_FILES = 1_000_000
MAX_TAR_HEADER_BYTES = 1 << 14

_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz")
_WORKBOOK_PART = "xl/workbook.xml"


def name_of(path: Path) -> str:
    return "stdin" if path == STANDARD_INPUT else path.resolve().name


@contextmanager
def open_files(path: Path) -> Iterator[Files]:
    if path != STANDARD_INPUT and path.is_dir():
        found = (file for file in path.rglob("*") if file.is_file())
        yield _visible({str(file.relative_to(path)): _opener(file) for file in found})
        return
    with ExitStack() as stack:
        name = PurePosixPath(name_of(path) if path == STANDARD_INPUT else path.name)
        file = _seekable(path, stack)
        try:
            yield _unpacked(file, name, stack)
        except Exception as error:
            if is_damage(error):
                raise UserError(f"{name} is a damaged archive: {error}") from None
            raise


def _seekable(path: Path, stack: ExitStack) -> Path:
    """A pipe is copied to disk, since a file is read more than once and not always in order."""
    if path == STANDARD_INPUT:
        pipe: IO[bytes] = sys.stdin.buffer
    elif path.is_file():
        return path
    elif path.exists():
        pipe = stack.enter_context(path.open("rb"))
    else:
        raise UserError(f"{path} does not exist")
    copy = stack.enter_context(NamedTemporaryFile(prefix="rumorline-"))  # noqa: SIM115
    shutil.copyfileobj(pipe, copy)
    copy.flush()
    return Path(copy.name)


def _unpacked(file: Path, name: PurePosixPath, stack: ExitStack) -> Files:
    alone = Files({name: _opener(file)})
    with alone.open(name) as content:
        if _is_tar(content):
            return _visible(_tar_members(name, content, stack))
    if zipfile.is_zipfile(file):
        archive = stack.enter_context(zipfile.ZipFile(file))
        if _WORKBOOK_PART not in archive.namelist() and suffix_of(name) != ".ods":
            return _visible(_zip_members(name, archive))
    elif suffix_of(name) in _ARCHIVE_SUFFIXES:
        raise UserError(f"{name} is a damaged archive")
    return alone


def _opener(file: Path) -> Opener:
    return lambda: file.open("rb")


class _BoundedMember(tarfile.TarInfo):
    """tarfile reads a long name or an extended header whole, whatever size it claims."""

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        if self.size < 0 or (not self.isfile() and self.size > MAX_TAR_HEADER_BYTES):
            raise tarfile.TarError(f"it has a header of {self.size:,} bytes")
        return cast(tarfile.TarInfo, super()._proc_member(archive))  # type: ignore[misc]


def _is_tar(content: IO[bytes]) -> bool:
    header = content.read(tarfile.BLOCKSIZE)
    content.seek(0)
    with suppress(tarfile.HeaderError):
        return bool(tarfile.TarInfo.frombuf(header, "utf-8", "surrogateescape"))
    return False


def _tar_members(name: PurePosixPath, content: IO[bytes], stack: ExitStack) -> dict[str, Opener]:
    # A compressed stream can only be read in order.
    copy = stack.enter_context(TemporaryFile())  # noqa: SIM115
    while block := content.read(1 << 18):
        copy.write(block)
        _check_size(name, 0, copy.tell())
    copy.seek(0)
    archive = stack.enter_context(tarfile.TarFile(fileobj=copy, tarinfo=_BoundedMember))
    openers: dict[str, Opener] = {}
    size = 0
    for count, member in enumerate(archive, 1):
        size += member.size + len(member.name) + sum(map(len, member.pax_headers.values()))
        _check_size(name, count, size)
        if member.isfile():
            openers[member.name] = cast(Opener, partial(archive.extractfile, member))
    return openers


def _zip_members(name: PurePosixPath, archive: zipfile.ZipFile) -> dict[str, Opener]:
    members = [member for member in archive.infolist() if not member.is_dir()]
    _check_size(name, len(members), sum(member.file_size for member in members))
    if not all(map(is_plainly_zipped, members)):
        raise UserError(f"{name} is encrypted, or not deflated: unpack it and name the folder")
    return {member.filename: partial(archive.open, member) for member in members}


def is_plainly_zipped(member: zipfile.ZipInfo) -> bool:
    """With any other method, zipfile expands a block without bound."""
    is_encrypted = member.flag_bits & 1
    return not is_encrypted and member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def _check_size(name: PurePosixPath, files: int, size: int) -> None:
    if files > MAX_ARCHIVE_FILES or size > MAX_ARCHIVE_BYTES:
        raise UserError(
            f"{name} holds more than {MAX_ARCHIVE_BYTES >> 30} GiB or {MAX_ARCHIVE_FILES:,} files: "
            "unpack it and name the folder"
        )


def _visible(openers: Mapping[str, Opener]) -> Files:
    """Leave out hidden files and folders, such as macOS's `._*` and Excel's `~$*`."""
    paths = {PurePosixPath(name): opener for name, opener in openers.items()}
    return Files(
        {
            path: opener
            for path, opener in paths.items()
            if not any(part.startswith((".", "~$")) for part in path.parts)
        }
    )
