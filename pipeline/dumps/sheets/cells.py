"""A row's cells as message fields, undoing or refusing what a spreadsheet did to them."""

import re
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from functools import partial

import msgspec

from pipeline.dumps.dump import LONGEST_TEXT
from pipeline.dumps.sheets.header import Cells, Header
from topics.codec import ID_FIELDS

Fields = dict[str, object]

TEXT_MARK = "'"
"""Before a cell's content, it has a spreadsheet keep that as text."""
EXACT_DIGITS = 15
"""A spreadsheet keeps no more of a number."""
REMEDY = "export the ids again, and format their column as text before opening it"

# How R, pandas and databases write an empty cell.
_EMPTY = frozenset(("NA", "N/A", "n/a", "NaN", "nan", "NaT", "NULL", "null", "None", r"\N"))
_ERROR = re.compile(r"#(N/A|NULL!|DIV/0!|VALUE!|REF!|NAME\?|NUM!|SPILL!|ERROR!)")
_EXPONENT = re.compile(r"(\d[.,]\d+[eE]\+?|\d[eE]\+)\d{1,3}", re.ASCII)
_WHOLE = re.compile(r"(\d+)[.,]0{1,2}", re.ASCII)
_GROUPED = re.compile(r"[0-9]{1,3}((,[0-9]{3})+|([.'\s][0-9]{3}){2,})([.,]00?)?")
# The days from 1954 to 2119, which as seconds would all fall on 1 January 1970.
_DAY_NUMBER = re.compile(r"[2-7][0-9]{4}([.,][0-9]*)?")


def fields_of(cells: Cells, header: Header) -> Fields:
    """Without the empty cells. Nothing, for an empty row or for the header over again."""
    if cells == header.cells:
        return {}
    if any(cells[len(header.cells) :]):
        raise ValueError("there are more cells than columns: a text may lack its quotation marks")
    fields = {}
    for position, name in header.columns:
        cell = cells[position] if position < len(cells) else None
        if isinstance(cell, str) and not cell.startswith(TEXT_MARK):
            cell = cell.strip()
        if cell is None or cell == "" or cell != cell:
            continue
        if name in _MAY_SAY_EMPTY and isinstance(cell, str) and cell in _EMPTY:
            continue
        try:
            fields[name] = _READERS.get(name, _text)(cell)
        except ValueError as error:
            raise ValueError(f"`{name}` {str(cell)[:40]!r}: {error}") from None
    if not fields and any(str(cell or "").strip() for cell in cells):
        raise ValueError("the row has no `id`")
    return fields


def _id(cell: object) -> str:
    if isinstance(cell, str):
        return cell if cell.isalnum() else _id_in_text(cell)
    if isinstance(cell, float):
        if not cell.is_integer() or cell >= 10**EXACT_DIGITS:
            raise ValueError(f"a spreadsheet has rounded this id, kept as a number; {REMEDY}")
        return str(int(cell))
    if isinstance(cell, bool) or not isinstance(cell, int | Decimal):
        raise ValueError(f"a spreadsheet has made a {type(cell).__name__} of this id; {REMEDY}")
    return _id(str(cell))


def _id_in_text(text: str) -> str:
    if text.startswith(TEXT_MARK):
        return text[1:]
    if whole := _WHOLE.fullmatch(text):
        return whole[1] if len(whole[1]) <= EXACT_DIGITS else _id(float(whole[1]))
    if _EXPONENT.fullmatch(text):
        number = Decimal(text.replace(",", "."))
        if number.as_tuple().exponent == 0:  # Every digit is there.
            return _id(float(number))
        raise ValueError(f"a spreadsheet has rounded this id; {REMEDY}")
    if _GROUPED.fullmatch(text):
        raise ValueError(f"a spreadsheet has formatted this id, and may have rounded it; {REMEDY}")
    if _ERROR.fullmatch(text):
        raise ValueError("this is a spreadsheet's error, not an id")
    return text


def _time(cell: object) -> object:
    if isinstance(cell, date):
        return cell.isoformat()
    if _DAY_NUMBER.fullmatch(str(cell)):
        raise ValueError("this is a spreadsheet's number for a day: format the column as dates")
    return cell if isinstance(cell, int | float) else str(cell)


def _text(cell: object) -> str:
    return str(cell)[:LONGEST_TEXT]


_READERS: dict[str, Callable[[object], object]] = {
    **dict.fromkeys(ID_FIELDS, _id),
    "time": _time,
    "live": partial(msgspec.convert, type=bool, strict=False),
    "min_posts": partial(msgspec.convert, type=int, strict=False),
}
_MAY_SAY_EMPTY = _READERS.keys() - {"id"}
