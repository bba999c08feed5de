"""A table's rows, and the one among them that names its columns."""

import logging
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from pipeline.errors import UserError
from topics.codec import ID_FIELDS
from topics.messages import Label, Post

log = logging.getLogger(__name__)

Shape = type[Post] | type[Label]
Cells = Sequence[object]

REQUIRED: dict[Shape, set[str]] = {Post: {"id", "kind", "time"}, Label: {"id", "label"}}
SEARCHED_ROWS = 50


class Sheet(NamedTuple):
    place: str
    rows: Iterator[tuple[int, Cells]]
    """With the number that the user sees beside each."""
    title: str = ""


class Header(NamedTuple):
    shape: Shape
    cells: Cells
    columns: list[tuple[int, str]]
    """The position and name of each that is a field of `shape`."""
    id_columns: list[tuple[int, str]]


def column_name(cell: object) -> str:
    return "" if cell is None else str(cell).strip().lower()


def is_header(cells: Cells, shape: Shape) -> bool:
    return REQUIRED[shape] <= set(map(column_name, cells))


def find_header(sheet: Sheet, shape: Shape) -> Header | None:
    """Takes the rows up to it."""
    for number, cells in islice(sheet.rows, SEARCHED_ROWS):
        if is_header(cells, shape):
            if number > 1:
                log.info("The header of %s is on line %d", sheet.place, number)
            names = list(map(column_name, cells))
            columns = [pair for pair in enumerate(names) if pair[1] in shape.__struct_fields__]
            if doubt := _doubt(names, shape):
                raise UserError(f"{sheet.place}:{number}: {doubt}")
            return Header(shape, cells, columns, [pair for pair in columns if pair[1] in ID_FIELDS])
    return None


def _doubt(names: list[str], shape: Shape) -> str | None:
    fields = shape.__struct_fields__
    if twice := [name for name in fields if names.count(name) > 1]:
        return f"two columns are named `{twice[0]}`"
    others = [name for name in names if name not in (*fields, "")]
    if shape is Post and others and "text" not in names:
        return (
            f"no column is named `text`. Rename the one that holds the texts (`{others[0]}`?), "
            "or add an empty one if there are none"
        )
    return None
