"""The part of the archive that retraining reads: the cascades of a window of time."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pyarrow.compute as pc

from models.corpus import Corpus
from pipeline.archive.segments import read_topic
from pipeline.archive.tables import to_messages, to_table
from pipeline.dumps.dump import Dump
from pipeline.errors import UserError
from pipeline.settings import Settings
from pipeline.storage import Folder
from topics.catalog import LABELS, POSTS
from topics.messages import ERASURES, Label, Post

_ID, _KIND, _TIME, _ROOT = map(pc.field, ("id", "kind", "time", "root"))


@dataclass(frozen=True)
class Catalogue:
    """What the archive has, short of its posts."""

    archive: Folder
    sources: pa.Table
    """The id and time of each source that is not deleted, and not dated in the future."""
    labels: list[Label]
    """Theirs, in the order in which they take effect."""
    erasures: int
    """How many posts were deleted and accounts forgotten."""

    def window(self, settings: Settings) -> Corpus:
        """The cascades whose source is within `window_days` of the newest."""
        newest = pc.max(self.sources["time"]).as_py()
        length = min(timedelta(settings.window_days), newest - datetime.min.replace(tzinfo=UTC))
        start = newest - length
        roots = _ids(self.sources.filter(start <= _TIME))
        wanted = _ROOT.isin(roots) | _ID.isin(roots) | _KIND.isin(ERASURES)
        wanted |= _ROOT.is_null() & (start <= _TIME)

        tables, size = [], 0
        for table in read_topic(self.archive / POSTS.name):
            tables.append(table.filter(wanted))
            if (size := size + len(tables[-1])) > settings.window_posts:
                raise UserError(
                    f"the window holds over {settings.window_posts:,} posts: lower `window_days`, "
                    "or raise `window_posts` if there is memory for it"
                )
        dump = Dump("the archive", settings.classes, labels=self.labels)
        dump.posts = [post for table in tables for post in to_messages(Post, table)]
        dump.merge_classes()
        return dump.corpus().only(set(roots.to_pylist()))


def read_catalogue(archive: Folder) -> Catalogue:
    tables = read_topic(archive / POSTS.name, ["id", "kind", "time", "author"])
    posts = _joined(Post, (table.filter(_KIND.isin(["source", *ERASURES])) for table in tables))
    deleted, forgotten = (_ids(posts.filter(kind == _KIND)).unique() for kind in ERASURES)
    posts = posts.filter(_KIND == "source")
    by_forgotten = _ids(posts.filter(pc.field("author").isin(forgotten)))
    is_deleted = _ID.isin(deleted) | _ID.isin(by_forgotten)
    sources = posts.filter((datetime.now(UTC) >= _TIME) & ~is_deleted).select(["id", "time"])

    labels = _joined(Label, read_topic(archive / LABELS.name))
    labels = labels.filter(_ID.isin(_ids(sources)))
    # As in the stream, a missing or future time counts as the time of arrival.
    said, arrived = labels["time"], labels["arrived"].cast(labels["time"].type)
    times = pc.coalesce(pc.if_else(pc.less(said, arrived), said, arrived), arrived)
    labels = labels.drop_columns("time").append_column("time", times)
    labels = labels.sort_by([(name, "ascending") for name in ("time", "arrived", "offset")])
    return Catalogue(
        archive, sources, list(to_messages(Label, labels)), len(deleted) + len(forgotten)
    )


def _ids(table: pa.Table) -> pa.Array:
    return table["id"].combine_chunks()  # `isin` loses the type of an empty chunked array.


def _joined(kind: type[Post | Label], tables: Iterator[pa.Table]) -> pa.Table:
    return pa.concat_tables(list(tables) or [to_table(kind, [])])
