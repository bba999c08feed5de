"""The archive's rows: a message's fields, then when and where it reached Kafka."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.errors import UserError
from topics.messages import Label, Post
from topics.times import EARLIEST, LATEST

FORMAT = b"1"

_FORMAT_KEY = b"rumorline.format"
_TIME = pa.timestamp("us", "UTC")
# A post's other fields only tell the stream how to treat it.
_COLUMNS = {
    Post: ("id", "kind", "time", "root", "parent", "author", "text", "event"),
    Label: ("id", "label", "time", "by", "reason", "event"),
}


class Row(NamedTuple):
    message: Post | Label
    arrived: int
    """Kafka's timestamp, in milliseconds."""
    offset: int


def to_table(kind: type[Post | Label], rows: Sequence[Row]) -> pa.Table:
    columns = {}
    for name in _COLUMNS[kind]:
        values = [getattr(row.message, name) for row in rows]
        if name == "time":
            values = [time and min(max(time, EARLIEST), LATEST) for time in values]
        columns[name] = pa.array(values, _TIME if name == "time" else pa.string())
    columns["arrived"] = pa.array([row.arrived for row in rows], pa.timestamp("ms", "UTC"))
    columns["offset"] = pa.array([row.offset for row in rows], pa.int64())
    return pa.table(columns, metadata={_FORMAT_KEY: FORMAT})


def to_messages[Message: (Post, Label)](kind: type[Message], table: pa.Table) -> Iterator[Message]:
    return map(kind, *(table[name].to_pylist() for name in _COLUMNS[kind]), strict=True)


def to_parquet(table: pa.Table) -> bytes:
    file = pa.BufferOutputStream()
    pq.write_table(table, file, compression="zstd", write_page_checksum=True)
    return bytes(file.getvalue())


def from_parquet(content: bytes, name: str, columns: list[str] | None = None) -> pa.Table:
    try:
        file = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)
        if (file.schema_arrow.metadata or {}).get(_FORMAT_KEY) != FORMAT:
            raise UserError(f"{name} is not in archive format 1: upgrade Rumorline")
        return file.read(columns, use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{name} is damaged: restore or remove it ({error})") from None
