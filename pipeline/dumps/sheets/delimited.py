"""CSV and TSV. The separator is the one that makes a header of one of the first lines."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import PurePosixPath

from pipeline.dumps.dump import Sink
from pipeline.dumps.files import Files, bounded_lines
from pipeline.dumps.sheets.header import SEARCHED_ROWS, Cells, Shape, is_header

MAX_ROW_LENGTH = 1 << 20
_SEPARATORS = ",;\t|"


def rows(
    files: Files, path: PurePosixPath, shape: Shape, rejected: Sink[str]
) -> Iterator[tuple[int, Cells]]:
    """From the header on."""
    with files.text(path) as file:
        lines = enumerate(bounded_lines(file), 1)
        for number, line in islice(lines, SEARCHED_ROWS):
            if separator := _separator_of_header(line, shape):
                yield number, _split(line, separator)
                yield from _body(lines, separator, str(path), rejected)
                return


def _separator_of_header(line: str, shape: Shape) -> str | None:
    for separator in _SEPARATORS:
        with suppress(csv.Error):
            if is_header(_split(line, separator), shape):
                return separator
    return None


def _body(
    lines: Iterator[tuple[int, str]], separator: str, place: str, rejected: Sink[str]
) -> Iterator[tuple[int, Cells]]:
    taken: list[tuple[int, str]] = []
    while True:
        try:
            for cells in _reader(_recorded(lines, taken), separator):
                yield taken[0][0], cells
                taken.clear()
            return
        except csv.Error:
            # A quotation mark that is never closed takes the rows after it with it.
            for number, line in taken:
                try:
                    yield number, _split(line, separator)
                except csv.Error as error:
                    hint = "check its quotation marks and its length"
                    rejected.append(f"{place}:{number}: not a row ({error}): {hint}")
            taken.clear()


def _recorded(lines: Iterator[tuple[int, str]], taken: list[tuple[int, str]]) -> Iterator[str]:
    """The lines, with those of the present row kept in `taken`."""
    length = 0
    for numbered in lines:
        length = len(numbered[1]) + (length if taken else 0)
        taken.append(numbered)
        if length > MAX_ROW_LENGTH:
            raise csv.Error
        yield numbered[1]


def _split(line: str, separator: str) -> list[str]:
    if len(line) > MAX_ROW_LENGTH:
        raise csv.Error(f"over the limit of {MAX_ROW_LENGTH:,} characters")
    try:
        return next(_reader([line], separator))
    except csv.Error:
        if separator == "\t":  # Plain TSV has no quoting, so the marks are the text's own.
            return line.split("\t")
        raise


def _reader(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
