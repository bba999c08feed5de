"""Reading the dump that a command names, and writing its verdicts."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from pipeline.commands.export import csv_lines
from pipeline.dumps import open_large_dump, read_dump
from pipeline.dumps.dump import Dump
from pipeline.dumps.large import LargeDump
from pipeline.errors import UserError
from pipeline.settings import Settings
from topics.codec import encode
from topics.messages import Verdict

log = logging.getLogger(__name__)

SHOWN_REJECTIONS = 10


def load_dump(path: Path, settings: Settings) -> Dump:
    log.info("Reading %s", path)
    dump = read_dump(path, settings.classes)
    _show_rejections(dump)
    return dump


@contextmanager
def load_large_dump(path: Path, settings: Settings) -> Iterator[LargeDump]:
    log.info("Reading %s", path)
    with open_large_dump(path, settings.classes) as dump:
        _show_rejections(dump)
        yield dump


def _show_rejections(dump: Dump | LargeDump) -> None:
    for rejection in islice(dump.rejected, SHOWN_REJECTIONS):
        log.warning("Rejected %s", rejection)
    if len(dump.rejected) > SHOWN_REJECTIONS:
        log.warning("Rejected %d rows in all: `inspect --json` lists them", len(dump.rejected))


def check_writable(path: Path | None) -> None:
    """Fail before the work rather than after it."""
    if path and (path.is_dir() or not path.resolve().parent.is_dir()):
        raise UserError(f"cannot write {path}: name a file in a folder that exists")
    if path and path.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet"):
        raise UserError(f"cannot write {path.suffix} files: name a .jsonl or, for verdicts, a .csv")


@contextmanager
def output(path: Path | None) -> Iterator[BinaryIO]:
    if path is None:
        yield sys.stdout.buffer
    else:
        with path.open("wb") as file:
            yield file


def write_verdicts(verdicts: Iterable[Verdict], file: BinaryIO) -> None:
    """As CSV if the file's name says so, and else as JSON Lines. It may be called again."""
    if str(getattr(file, "name", "")).lower().endswith(".csv"):
        file.writelines(csv_lines(verdicts, with_header=not file.tell()))
    else:
        file.writelines(encode(verdict) + b"\n" for verdict in verdicts)
    file.flush()
