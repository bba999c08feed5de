"""One partition's part of the archive: files that are named by the offsets that they cover.

Writing a file is the commit, so a writer resumes where the files end. A file is removed only once
another covers it. Two writers, or a crash, may leave an overlap, which readers skip by offset.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from pipeline.archive.tables import from_parquet, to_parquet
from pipeline.storage import Folder

OFFSETS_PER_FILE = 200_000

_NAME = re.compile(r"(\d{19})-(\d{19})\.parquet")


class Segment(NamedTuple):
    start: int
    end: int

    @property
    def name(self) -> str:
        return f"{self.start:019}-{self.end:019}.parquet"


class SegmentWriter:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._segments, covered = _list(folder)
        for segment in covered:
            folder.remove(segment.name)

    @property
    def end(self) -> int:
        return self._segments[-1].end if self._segments else 0

    def append(self, table: pa.Table, start: int, end: int) -> str:
        """Absorbs the files before it that are not much larger, so a trickle leaves few files.

        Returns the name of the file.
        """
        absorbed: list[Segment] = []
        # Another writer may have absorbed one already.
        with suppress(FileNotFoundError):
            while self._segments and _is_absorbed(last := self._segments[-1], start, end):
                table = pa.concat_tables([_read(self._folder, last, 0, start), table])
                absorbed.append(self._segments.pop())
                start = last.start
        self._folder.write(Segment(start, end).name, to_parquet(table))
        self._segments.append(Segment(start, end))
        for segment in absorbed:
            self._folder.remove(segment.name)
        return Segment(start, end).name


def read_topic(topic: Folder, columns: list[str] | None = None) -> Iterator[pa.Table]:
    """Each archived record once, a file at a time. A writer may be at work meanwhile."""
    for folder in (topic / name for name in topic.names()):
        position, segments = 0, _list(folder)[0]
        while segments := [segment for segment in segments if segment.end > position]:
            try:
                yield _read(folder, segments[0], position, segments[0].end, columns)
                position = segments[0].end
            except FileNotFoundError:
                gone, segments = segments[0], _list(folder)[0]
                if gone in segments:
                    raise


def _is_absorbed(last: Segment, start: int, end: int) -> bool:
    return last.end - last.start < 2 * (end - start) and end - last.start <= OFFSETS_PER_FILE


def _list(folder: Folder) -> tuple[list[Segment], list[Segment]]:
    """The segments that are needed, in order, and those that another covers."""
    matches = filter(None, map(_NAME.fullmatch, folder.names()))
    needed: list[Segment] = []
    covered: list[Segment] = []
    for segment in sorted((Segment(int(m[1]), int(m[2])) for m in matches), key=_widest_first):
        (covered if needed and segment.end <= needed[-1].end else needed).append(segment)
    return needed, covered


def _widest_first(segment: Segment) -> tuple[int, int]:
    return segment.start, -segment.end


def _read(
    folder: Folder, segment: Segment, start: int, end: int, columns: list[str] | None = None
) -> pa.Table:
    content = folder.read(segment.name)
    table = from_parquet(content, f"{folder}/{segment.name}", columns and [*columns, "offset"])
    return table.filter((pc.field("offset") >= start) & (pc.field("offset") < end))
