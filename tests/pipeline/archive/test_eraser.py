import shutil
from datetime import UTC, datetime

from pipeline.archive.eraser import Eraser
from pipeline.archive.segments import read_topic
from pipeline.archive.window import read_catalogue
from pipeline.settings import Settings
from tests.archives import archive
from topics.messages import Label, Post

TIME = datetime(2020, 1, 1, tzinfo=UTC)
POSTS = [
    Post("s", "source", TIME, author="ann", text="kept"),
    Post("theirs", "source", TIME, author="secret-account", text="secret"),
    Post("gone", "reply", TIME, parent="s", author="secret-name", text="secret"),
    Post("shared", "quote", TIME, "s", author="secret-account", text="secret"),
    Post("answer", "reply", TIME, parent="gone", author="bo", text="kept"),
]
ERASURES = [Post("gone", "delete", TIME, text="secret"), Post("secret-account", "forget", TIME)]


def test_erased_posts_lose_their_text_and_stay_out_of_training_even_if_they_come_again(settings):
    folder = archive(settings, POSTS, [Label("s", "true"), Label("theirs", "false")])
    eraser = Eraser(folder / "posts")
    eraser.sweep()
    archive(settings, ERASURES)
    anonymous_copy = Post("shared", "quote", TIME, "s", text="secret")
    for late in ([], POSTS, [anonymous_copy]):
        archive(settings, late)
        for _ in ("before the sweep", "after it"):
            corpus = read_catalogue(folder).window(settings)
            assert corpus.labels == {"s": "true"}
            assert corpus.cascades["s"].nodes.keys() == {"s", "answer"}
            eraser.sweep()
        rows = [row for table in read_topic(folder / "posts") for row in table.to_pylist()]
        assert {row["text"] for row in rows} == {"kept", None}
        assert {row["author"] for row in rows} == {"ann", "bo", None}


def test_a_post_stays_deleted_when_the_file_that_told_of_it_goes(tmp_path):
    settings = Settings(home=tmp_path)
    posts = archive(settings, ERASURES[:1]) / "posts"
    (needless,) = posts.names()
    folder = archive(settings, POSTS, [Label("s", "true")])
    Eraser(posts).sweep()
    shutil.rmtree(str(posts / needless))
    assert "gone" not in read_catalogue(folder).window(settings).cascades["s"].nodes
