from datetime import UTC, datetime

import pytest

from pipeline.archive.segments import SegmentWriter
from pipeline.archive.tables import Row, to_table
from pipeline.console.archived import needed_posts
from pipeline.settings import Settings
from pipeline.storage import open_storage
from topics.messages import Post

TIME = datetime(2024, 1, 1, tzinfo=UTC)
POSTS = [
    Post("judged", "source", TIME),
    Post("ignored", "source", TIME),
    Post("reply", "reply", TIME, root="judged"),
    Post("repost", "repost", TIME, parent="judged"),
    Post("stray", "reply", TIME, root="ignored"),
    Post("someone", "forget", TIME),
    Post("new", "source", TIME),
]


@pytest.mark.parametrize(("newest", "left_out"), [(100, set()), (1, {"ignored", "stray"})])
def test_of_too_many_posts_only_the_newest_and_those_of_known_cascades_are_read(
    tmp_path, newest, left_out
):
    folder = open_storage(Settings(home=tmp_path))
    rows = [Row(post, 60_000 * minute, minute) for minute, post in enumerate(POSTS)]
    SegmentWriter(folder / "stream").append(to_table(Post, rows), 0, len(rows))
    (table,) = needed_posts(folder, ["judged"], newest)
    assert {post.id for post in POSTS} - set(table["id"].to_pylist()) == left_out
