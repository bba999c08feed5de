import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from pipeline.errors import UserError
from pipeline.feeds.interest import Interest
from pipeline.feeds.memory import FOLLOWED_SECONDS, open_memory
from topics.messages import Post

TIME = datetime(2026, 1, 1, tzinfo=UTC)


@pytest.fixture
def memory(tmp_path):
    with open_memory(tmp_path / "feed.sqlite") as opened:
        yield opened


@pytest.mark.parametrize(
    ("languages", "keywords", "text", "declared", "is_kept"),
    [
        ([], ["flood"], "FLOOD!", [], True),
        ([], ["flood"], "a #flood", [], True),
        ([], ["flood"], "floodlights", [], False),
        ([], ["town  hall", "c++"], "The Town\nHall", [], True),
        ([], ["a.c"], "abc", [], False),
        ([], ["地震"], "東京で地震がありました", [], True),
        ([], ["nhk"], "今NHKで見た", [], True),
        (["PT"], [], "", ["en", "pt-BR"], True),
        (["en"], [], "The bridge is closed", ["de"], False),
        (["de"], [], "Die Brücke ist seit heute Morgen gesperrt", [], True),
        (["en"], ["flood"], "All quiet", ["en"], False),
    ],
)
def test_a_source_needs_a_language_and_a_keyword(
    memory, languages, keywords, text, declared, is_kept
):
    source = Post("s", "source", TIME, text=text)
    assert Interest(languages, keywords).keeps(source, declared, memory, 0) == is_kept


def test_a_thread_is_followed_for_as_long_as_it_is_answered(memory):
    def keeps(name, kind, parent=None, text="", now=0):
        post = Post(name, kind, TIME, parent=parent, text=text)
        return Interest([], ["flood"]).keeps(post, [], memory, now)

    assert keeps("s", "source", text="flood")
    assert keeps("q", "quote", "s")
    assert keeps("r", "reply", "q", now=10)
    assert not keeps("x", "reply", "elsewhere", text="flood")
    assert keeps("elsewhere", "delete")
    memory.save(FOLLOWED_SECONDS + 5)
    assert [memory.follows(name) for name in "sqr"] == [False, True, True]


def test_only_what_was_saved_is_remembered_and_the_cursor_never_goes_back(tmp_path):
    with open_memory(path := tmp_path / "feed.sqlite") as memory:
        memory.follow("saved", 20)
        memory.save(20)
        memory.save(10)
        memory.follow("unsaved", 30)
        with pytest.raises(UserError, match="another `ingest`"), open_memory(path):
            pass
    with open_memory(path) as memory:
        assert (memory.cursor, memory.follows("saved"), memory.follows("unsaved")) == (20, 1, 0)
    with closing(sqlite3.connect(path)) as sql:
        sql.execute("PRAGMA user_version = 99")
    with pytest.raises(UserError, match="upgrade Rumorline"), open_memory(path):
        pass
