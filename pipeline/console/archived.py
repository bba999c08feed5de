"""The archived posts that are worth reading at a start. A firehose leaves far more than fit."""

from collections import Counter
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from pipeline.archive.segments import read_topic
from pipeline.storage import Folder
from topics.messages import ERASURES


def needed_posts(posts: Folder, roots: Sequence[str], newest: int) -> Iterator[pa.Table]:
    """About the `newest` so many, every erasure, and any post that names one of `roots`."""
    needed = pc.field("arrived") >= _start_of_newest(posts, newest)
    needed |= pc.field("kind").isin(ERASURES)
    for column in ("id", "root", "parent"):
        needed |= pc.field(column).isin(pa.array(roots, pa.string()))
    for table in read_topic(posts):
        yield table.filter(needed)


def _start_of_newest(posts: Folder, count: int) -> pa.Scalar:
    by_minute = Counter[int]()
    for table in read_topic(posts, ["arrived"]):
        minutes = pc.value_counts(pc.divide(table["arrived"].cast(pa.int64()), 60_000))
        by_minute.update({row["values"]: row["counts"] for row in minutes.to_pylist()})
    start = 0
    for start in sorted(by_minute, reverse=True):
        if (count := count - by_minute[start]) <= 0:
            break
    return pa.scalar(60_000 * start, pa.timestamp("ms", "UTC"))
