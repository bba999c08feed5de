"""A Parquet file as a sheet. Its rows count from 1, and the header is none of them."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.dumps.files import Files
from pipeline.dumps.sheets.header import Cells, Shape, column_name
from pipeline.errors import UserError

_BATCH_ROWS = 1024


def rows(files: Files, path: PurePosixPath, shape: Shape) -> Iterator[tuple[int, Cells]]:
    with files.open(path) as file:
        yield from enumerate(_cells(file, path, shape))


def _cells(file: IO[bytes], path: PurePosixPath, shape: Shape) -> Iterator[Cells]:
    try:
        table = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        names = table.schema_arrow.names
        wanted = [name for name in names if column_name(name) in shape.__struct_fields__]
        yield wanted + [name for name in names if name not in wanted]
        for batch in table.iter_batches(_BATCH_ROWS, columns=wanted, use_threads=False):
            yield from zip(*map(_values, batch.columns), strict=True)
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise UserError(f"{path} cannot be read as Parquet: {error}") from None


def _values(column: pa.Array) -> list[object]:
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("us"), safe=False)  # In UTC, and as fine as Python's.
    elif pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
        column = column.cast(pa.large_string())
    elif column.type == pa.float32():
        column = column.cast(pa.string())  # So that a long id shows as rounded.
    return list(column.to_pylist())
