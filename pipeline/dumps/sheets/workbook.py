"""The sheets of an xlsx file."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import PurePosixPath
from typing import IO, Any

from openpyxl import load_workbook

from pipeline.dumps.containers import is_plainly_zipped
from pipeline.dumps.files import Files
from pipeline.dumps.sheets.header import Cells, Sheet
from pipeline.errors import UserError

MAX_UNPACKED_BYTES = 512 << 20
MAX_EXPANSION = 100
"""Of a workbook that is not small. Real ones expand about tenfold."""
MAX_ROWS = 1 << 20
"""As in Excel."""
_SMALL_BYTES = 8 << 20

# It warns of styles and extensions, which it would drop if it saved the file.
warnings.filterwarnings("ignore", module="openpyxl")


def sheets(files: Files, path: PurePosixPath) -> Iterator[Sheet]:
    with files.open(path) as file:
        with _reading(path):
            _check_size(file)
            book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            for sheet in book.worksheets:
                place = f"{path}[{sheet.title}]" if len(book.worksheets) > 1 else str(path)
                yield Sheet(place, _rows(sheet, path), sheet.title)


def _check_size(file: IO[bytes]) -> None:
    parts = zipfile.ZipFile(file).infolist()
    size, packed = sum(part.file_size for part in parts), file.seek(0, 2)
    if size > min(MAX_UNPACKED_BYTES, max(_SMALL_BYTES, MAX_EXPANSION * packed)):
        raise ValueError(
            f"it unpacks to {size:,} bytes, which is over the limit of "
            f"{MAX_UNPACKED_BYTES >> 20} MiB or {MAX_EXPANSION} times its size"
        )
    if not all(map(is_plainly_zipped, parts)):
        raise ValueError("it is encrypted, or not deflated")


def _rows(sheet: Any, path: PurePosixPath) -> Iterator[tuple[int, Cells]]:
    sheet.reset_dimensions()  # Some programs write them wrong.
    with _reading(path):
        for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
            if number > MAX_ROWS:
                raise ValueError(f"a sheet is over the limit of {MAX_ROWS:,} rows")
            yield number, list(map(_as_stored, cells))


def _as_stored(cell: object) -> object:
    """A spreadsheet has only floats, however many digits the file gives one."""
    return float(cell) if type(cell) is int and cell >= 10**15 else cell


@contextmanager
def _reading(path: PurePosixPath) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # On a damaged file, openpyxl raises errors of every kind.
        cause = error.__cause__ or error
        raise UserError(f"{path} cannot be read as xlsx ({cause}): save it as CSV") from None
