"""Tables of posts or labels, with the message fields as columns."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from pipeline.dumps.dump import Findings, Sink
from pipeline.dumps.files import Files, suffix_of
from pipeline.dumps.scratch import open_scratch
from pipeline.dumps.sheets import delimited
from pipeline.dumps.sheets.cells import Fields, fields_of
from pipeline.dumps.sheets.dates import DateOrder
from pipeline.dumps.sheets.header import REQUIRED, Header, Shape, Sheet, find_header
from pipeline.dumps.sheets.zeros import ZeroedIds
from pipeline.errors import UserError
from topics.codec import MessageError, label_from, post_from
from topics.messages import Label, Post

log = logging.getLogger(__name__)

_UNREADABLE = (".xls", ".xlsb", ".ods", ".numbers")
SUFFIXES = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".parquet", *_UNREADABLE)


def messages(
    files: Files, path: PurePosixPath, shape: Shape, dump: Findings, is_needed: bool
) -> Iterator[Post | Label]:
    """A file that has no such table is an error if it `is_needed`, and else only a warning."""
    faults, is_found = [], False
    for sheet in _sheets(files, path, shape, dump):
        wanted = Label if sheet.title.strip().lower() == "labels" else shape
        if header := find_header(sheet, wanted):
            is_found = True
            yield from _read(sheet, header, dump)
        else:
            columns = ", ".join(sorted(REQUIRED[wanted]))
            faults.append(f"{sheet.place} has no header row with the columns {columns}")
    if is_needed and not is_found:
        doubt = "" if suffix_of(path) in SUFFIXES else f"{path} is not a dump: it is not JSON, and "
        raise UserError(doubt + ("; ".join(faults) or f"{path} has no sheet"))
    for fault in faults:
        log.warning("Not read: %s", fault)


def _sheets(files: Files, path: PurePosixPath, shape: Shape, dump: Findings) -> Iterable[Sheet]:
    head, suffix = files.head(path), suffix_of(path)
    if suffix in _UNREADABLE:
        raise UserError(f"{path} is in a format that is not supported: save it as xlsx or CSV")
    # Their libraries are slow to import.
    if head.startswith(b"PK\3\4") or suffix in (".xlsx", ".xlsm"):
        from pipeline.dumps.sheets import workbook

        return workbook.sheets(files, path)
    if head.startswith(b"PAR1\x15") or suffix == ".parquet":
        from pipeline.dumps.sheets import parquet

        return [Sheet(str(path), parquet.rows(files, path, shape))]
    return [Sheet(str(path), delimited.rows(files, path, shape, dump.rejected))]


def _read(sheet: Sheet, header: Header, dump: Findings) -> Iterator[Post | Label]:
    for number, fields in _settled_rows(sheet, header, dump.rejected):
        try:
            if message := _message(fields, header.shape, dump):
                yield message
        except MessageError as error:
            dump.rejected.append(f"{sheet.place}:{number}: {error}")


def _settled_rows(
    sheet: Sheet, header: Header, rejected: Sink[str]
) -> Iterator[tuple[int, Fields]]:
    """A row whose meaning depends on the rest of the table comes after the rest."""
    zeroed, dates = ZeroedIds(), DateOrder()
    with open_scratch() as scratch:
        waiting = scratch.spool(tuple[int, Fields, str | None])
        for number, cells in sheet.rows:
            try:
                if not (fields := fields_of(cells, header)):
                    continue
            except ValueError as error:
                rejected.append(f"{sheet.place}:{number}: {error}")
                continue
            suspicion = zeroed.watch(cells, header)
            if dates.watch(fields.get("time")) or suspicion:
                waiting.append((number, fields, suspicion))
            else:
                yield number, fields

        is_chance = zeroed.is_chance()
        for number, fields, suspicion in waiting:
            if suspicion and not is_chance:
                rejected.append(f"{sheet.place}:{number}: {suspicion}")
            else:
                yield number, fields | {"time": dates.settled(fields.get("time"))}


def _message(fields: Fields, shape: Shape, dump: Findings) -> Post | Label | None:
    if shape is Post:
        return post_from(fields)
    if "label" not in fields and not fields.get("time"):
        dump.repairs["rows_without_label"] += 1
        return None
    is_retracted = str(fields.get("label", "null")).lower() == "null"
    return label_from(fields | {"label": None} if is_retracted else fields)
