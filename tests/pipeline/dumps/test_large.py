"""A dump on disk gives what one in memory does. The limits are tiny here, so everything spills."""

import json
import tempfile
import tracemalloc
from collections import Counter
from datetime import timedelta
from operator import attrgetter, itemgetter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.corpus import assemble, views_with_opinions
from pipeline.commands import score
from pipeline.commands.inspect import inspect
from pipeline.dumps import jsonl, open_large_dump, read_dump, scratch, spool
from pipeline.dumps.large import LargeDump
from pipeline.dumps.placed import Placed
from pipeline.dumps.sample import make_sample
from pipeline.nodes import to_node, to_post
from pipeline.settings import load_settings
from tests.pipeline.dumps.test_x import EDITED, PAGE, lines, v2
from tests.strategies import label_changes, node_lists


@pytest.fixture(scope="module", autouse=True)
def little_memory():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spool, "RUN_BYTES", 1500)
        patch.setattr(spool, "BLOCKS_PER_RUN", 2)
        patch.setattr(spool, "_WEIGHED_TOGETHER", 2)
        patch.setattr(scratch, "HELD_ROWS", 3)
        yield


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 99)), max_size=40))
def test_a_spool_sorts_stably(pairs):
    with tempfile.TemporaryFile() as file:
        spooled = spool.Spool(tuple[int, int], file, itemgetter(0))
        spooled.extend(pairs)
        assert (list(spooled), len(spooled)) == (sorted(pairs, key=itemgetter(0)), len(pairs))


@given(node_lists, label_changes)
def test_the_model_gets_the_same_views(nodes, changes):
    posts = list(map(to_post, nodes))
    labels = {root: label for root, label in dict(changes).items() if label}
    with scratch.open_scratch() as room:
        dump = LargeDump("", None, room)
        dump.posts.extend(posts)
        views = list(Placed(dump).views(labels))
    assert views == views_with_opinions(assemble(map(to_node, posts)), labels)


def test_replay_gets_the_same_timeline(sample_folder):
    whole, delay = read_dump(sample_folder, 2), timedelta(hours=3)
    with open_large_dump(sample_folder, 2) as large:
        assert list(large.posts) == sorted(whole.posts, key=attrgetter("time"))
        assert list(large.timed_labels(delay)) == whole.timed_labels(delay)
        assert dict(large.latest_labels()) == whole.latest_labels
        assert large.count_events() == len(set(whole.events.values()))


def test_score_gives_the_same_verdicts_from_disk(tmp_path, monkeypatch, capsys):
    jsonl.write(sample := make_sample(events=2), tmp_path / "dump")

    def scored():
        score.score(tmp_path / "dump", True, None, load_settings(home=str(tmp_path)))
        return [json.loads(line) | {"time": 0} for line in capsys.readouterr().out.splitlines()]

    in_memory = scored()
    monkeypatch.setattr(score, "HELD_POSTS", 0)
    assert scored() == in_memory
    assert len(in_memory) == len(sample.labels)
    assert any(verdict["evidence"]["known_sharers"] for verdict in in_memory)


def test_inspect_counts_edits_once_and_posts_whose_source_never_comes(tmp_path, capsys):
    orphans = v2("7", retweeted="lost"), v2("8", replied_to="lost", conversation_id="lost")
    (tmp_path / "a.jsonl").write_text(
        lines(*EDITED, *orphans, PAGE | {"data": [1] * 9, "includes": 0})
    )
    inspect(tmp_path, True, load_settings())
    report = json.loads(capsys.readouterr().out)
    counts = [report[name] for name in ("cascades", "posts", "posts_without_source", "rejected")]
    assert counts == [1, 6, 2, 9]
    assert report["rejections"] == read_dump(tmp_path).rejected


def test_inspect_takes_far_less_memory_than_its_input(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(spool, "RUN_BYTES", 1 << 19)
    monkeypatch.setattr(spool, "BLOCKS_PER_RUN", 256)
    monkeypatch.setattr(scratch, "HELD_ROWS", 200)
    kinds = Counter(source=2000, like=2000).elements()
    posts = ({"id": n, "kind": kind, "time": n, "text": "x" * 4000} for n, kind in enumerate(kinds))
    (tmp_path / "posts.jsonl").write_text(lines(*posts))
    settings = load_settings()
    tracemalloc.start()
    try:
        inspect(tmp_path, False, settings)
        assert tracemalloc.get_traced_memory()[1] < 3 << 20
    finally:
        tracemalloc.stop()
    assert capsys.readouterr().out.count("2,000") == 3
