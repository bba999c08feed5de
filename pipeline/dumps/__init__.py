"""Dumps of posts and labels, read into one shape whatever their format."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from types import ModuleType

from models.classes import ClassCount
from pipeline.dumps import fakenewsnet, pheme, records, twitter
from pipeline.dumps.containers import name_of, open_files
from pipeline.dumps.dump import Dump
from pipeline.dumps.files import Files
from pipeline.dumps.large import LargeDump
from pipeline.dumps.scratch import open_scratch
from pipeline.errors import UserError

READERS = (twitter, pheme, fakenewsnet, records)


def read_dump(path: Path, classes: ClassCount | None = None) -> Dump:
    """Read a folder, an archive, a file or, for `-`, standard input."""
    dump = Dump(name_of(path), classes)
    _read(path, dump)
    dump.merge_classes()
    return dump


@contextmanager
def open_large_dump(path: Path, classes: ClassCount | None = None) -> Iterator[LargeDump]:
    """As `read_dump`, in bounded memory."""
    with open_scratch() as scratch:
        dump = LargeDump(name_of(path), classes, scratch)
        _read(path, dump)
        yield dump


def _read(path: Path, dump: Dump | LargeDump) -> None:
    with open_files(path) as files:
        found = _locate(files)
        if not found:
            raise UserError(
                f"{path} is not a dump: expected posts in JSON, CSV, TSV, xlsx or Parquet files, "
                "Twitter15/16's tree/ folder, PHEME's source-tweets/ folders or FakeNewsNet's "
                "*NewsUser.txt"
            )
        if len(found) > 1:
            places = ", ".join(sorted(str(folder) for _, folder in found)[:5])
            raise UserError(f"{path} holds several dumps ({places}): name one, unpacked")
        reader, folder = found[0]
        reader.read(files.under(folder), dump)
    if not dump.posts:
        cause = f": {next(iter(dump.rejected))}" if dump.rejected else ""
        raise UserError(f"{dump.name} holds no usable post{cause}")
    dump.repairs = +dump.repairs


def _locate(files: Files) -> list[tuple[ModuleType, PurePosixPath]]:
    found = [(reader, folder) for reader in READERS for folder in reader.locate(files)]
    return found or [(records, folder) for folder in records.locate_loosely(files)]
