import json
import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.dumps import read_dump
from pipeline.errors import UserError

ID = "600000000000000000"
ROOT, SOURCE = ("ROOT", "ROOT", "0.0"), ("1", ID, "0.0")
REPOST, REPLY, ANSWER = ("2", ID, "1.0"), ("3", "71", "2.0"), ("4", "72", "3.5")
CLEAN = [(ROOT, SOURCE), (SOURCE, REPOST), (SOURCE, REPLY), (REPLY, ANSWER)]


def write_dump(folder, edges=CLEAN):
    (folder / "tree").mkdir(parents=True)
    (folder / "tree" / f"{ID}.txt").write_text("".join(f"{[*a]}->{[*b]}\n" for a, b in edges))
    (folder / "label.txt").write_text(f"non-rumor:{ID}\n")
    (folder / "source_tweets.txt").write_text(f"{ID}\tthe moon is late, again URL\n")
    return folder


def parents_by_user(dump):
    users = {post.id: post.author for post in dump.posts}
    return {post.author: users.get(post.parent) for post in dump.posts}


def test_a_clean_tree(tmp_path):
    dump = read_dump(write_dump(tmp_path))
    source = dump.posts[0]
    assert source.time == datetime(2015, 5, 17, 18, 8, 42, 117_000, UTC)
    assert (source.id, source.text) == (ID, "the moon is late, again URL")
    assert [post.kind for post in dump.posts] == ["source", "repost", "reply", "reply"]
    assert dump.posts[-1].time - source.time == timedelta(minutes=3.5)
    assert parents_by_user(dump) == {"1": None, "2": "1", "3": "1", "4": "3"}
    assert (dump.latest_labels, dump.repairs, dump.rejected) == ({ID: "non-rumor"}, {}, [])


@pytest.mark.parametrize(
    ("edges", "repairs"),
    [
        ([*CLEAN, CLEAN[1]], {"duplicate_edges": 1}),
        ([*CLEAN, (REPLY, REPLY)], {"self_loops": 1}),
        (CLEAN[::-1], {"root_line_not_first": 1}),
        (CLEAN[1:], {"missing_root_lines": 1}),
        ([*CLEAN, (REPOST, REPLY)], {"nodes_with_several_parents": 1}),
        ([CLEAN[0], (REPLY, REPOST), *CLEAN[2:]], {"children_before_parents": 1}),
        (
            [*CLEAN, (ANSWER, REPLY)],
            {"trees_with_cycles": 1, "nodes_with_several_parents": 1, "children_before_parents": 1},
        ),
    ],
)
def test_a_quirk_is_repaired_and_counted(tmp_path, edges, repairs):
    dump = read_dump(write_dump(tmp_path / "quirky", edges))
    assert dump.posts == read_dump(write_dump(tmp_path / "clean")).posts
    assert dump.repairs == repairs


def test_the_tweet_that_names_the_file_is_the_source_and_no_post_precedes_it(tmp_path):
    earlier = ("9", "70", "-30.0")
    dump = read_dump(write_dump(tmp_path, [(ROOT, earlier), (earlier, SOURCE), (SOURCE, REPOST)]))
    assert parents_by_user(dump) == {"1": None, "9": "1", "2": "1"}
    assert dump.posts[1].time == dump.posts[0].time
    assert dump.repairs == {"root_id_differs": 1, "negative_delays": 1}


def test_a_cascade_without_a_tree_is_kept_as_its_source_but_a_stray_id_is_not(tmp_path):
    (write_dump(tmp_path) / "label.txt").write_text(f"true:{ID}\nfalse:61\nfalse:62\n")
    (tmp_path / "source_tweets.txt").write_text(f"{ID}\n61\tnews\n")
    dump = read_dump(tmp_path)
    assert dump.cascades.keys() == dump.latest_labels.keys() == {ID, "61"}
    assert dump.repairs == {"missing_trees": 1, "missing_source_texts": 1}
    assert dump.rejected == ["label.txt: 62 has neither a tree nor a source text"]


@pytest.mark.parametrize("spelling", ["6E+17", "600,000,000,000,000,000", "600000000000000100"])
def test_ids_that_a_spreadsheet_changed_are_named_as_the_cause(tmp_path, spelling):
    (write_dump(tmp_path) / "source_tweets.txt").write_text(f"{spelling}\tnews\n")
    with pytest.raises(UserError, match="spreadsheet"):
        read_dump(tmp_path)


@pytest.mark.parametrize(
    ("line", "text"),
    [
        (f'{ID}\t"a quote, as tweeted"', '"a quote, as tweeted"'),
        (f'{ID},"one, two"', "one, two"),
        (f'"{ID}";"a ""b"""', 'a "b"'),
    ],
)
def test_only_the_quotes_that_a_spreadsheet_added_are_removed(tmp_path, line, text):
    (write_dump(tmp_path) / "source_tweets.txt").write_text(line)
    assert read_dump(tmp_path).posts[0].text == text


def test_reply_texts_go_to_replies_in_time_order_and_add_no_post(tmp_path):
    (write_dump(tmp_path) / "replies").mkdir()
    tweets = ["second", "The moon is late, again http://t.co/x", "first", "third"]
    thread = {"id_": ID, "tweets": tweets, "time_delay": [2, 0, 1, 3], "label": 0}
    (tmp_path / "replies" / "part.json").write_text(json.dumps(thread))
    dump = read_dump(tmp_path)
    assert [post.text for post in dump.posts[1:]] == [None, "first", "second"]
    assert dump.latest_labels == {ID: "non-rumor"}
    assert dump.repairs == dict.fromkeys(
        ["reply_texts_left_over", "reply_source_not_first", "reply_label_differs"], 1
    )


@pytest.mark.parametrize(
    "labels",
    [
        f"\ufeffnon-rumor:{ID}\r\n\r\n",
        f"Non-Rumour : {ID}",
        f"non-rumor\t{ID}",
        f'"non-rumor";"{ID}"\n;\n',
        f"My labels\nlabel,id\nnon-rumor,{ID}",
    ],
)
def test_label_files_as_people_save_them(tmp_path, labels):
    (write_dump(tmp_path) / "label.txt").unlink()
    (tmp_path / "Label.TXT").write_text(labels)
    assert read_dump(tmp_path).latest_labels == {ID: "non-rumor"}


def test_a_bad_row_is_named_and_the_rest_is_read(tmp_path):
    with (write_dump(tmp_path) / "tree" / f"{ID}.txt").open("a") as tree:
        tree.write("['5', '73'\n")
    dump = read_dump(tmp_path)
    assert len(dump.posts) == 4
    assert dump.rejected[0].startswith(f"tree/{ID}.txt:5: expected")


def test_another_encoding_is_named(tmp_path):
    (write_dump(tmp_path) / "label.txt").write_text(f"true:{ID}", encoding="utf-16")
    with pytest.raises(UserError, match=r"label\.txt is not UTF-8"):
        read_dump(tmp_path)


@pytest.mark.parametrize("kind", ["zip", "gztar", "xztar"])
def test_an_archive_reads_as_its_folder_does(tmp_path, kind):
    folder = write_dump(tmp_path / "packed" / "deep" / "twitter")
    (folder / "tree" / f"._{ID}.txt").write_bytes(b"\xff\x00")
    archive = shutil.make_archive(tmp_path / "dump", kind, tmp_path / "packed")
    assert read_dump(Path(archive)).posts == read_dump(folder).posts


shares = st.tuples(
    st.sampled_from("123"), st.sampled_from([ID, "71"]), st.sampled_from(["-1.0", "0.0", "2.5"])
)


@given(st.lists(st.tuples(shares | st.just(ROOT), shares), min_size=1, max_size=15))
def test_any_edge_list_gives_a_tree_with_every_node(edges):
    with tempfile.TemporaryDirectory() as folder:
        posts = {post.id: post for post in read_dump(write_dump(Path(folder), edges)).posts}
    assert len(posts) == len({node for edge in edges for node in edge} - {ROOT})
    for post in posts.values():
        for _ in posts:
            parent = posts[post.parent or ID]
            assert parent.time <= post.time
            post = parent
        assert post.id == ID


@pytest.mark.parametrize(
    ("name", "sizes", "repairs"),
    [
        ("twitter15", (1490, 599_196, 298, 337), (17_169, 732, 810, 5791, 3651, 554, 17, 8)),
        ("twitter16", (818, 347_828, 182, 187), (10_549, 450, 436, 3398, 2164, 199, 10, 9)),
    ],
)
def test_the_released_corpora(corpus, name, sizes, repairs):
    dump = read_dump(corpus(name))
    posts = sum(cascade.view().posts for cascade in dump.cascades.values())
    assert (len(dump.cascades), posts, len(set(dump.events.values())), len(dump.test_ids)) == sizes
    quirks = [
        "duplicate_edges",
        "self_loops",
        "trees_with_cycles",
        "nodes_with_several_parents",
        "children_before_parents",
        "negative_delays",
        "root_line_not_first",
        "root_id_differs",
    ]
    assert tuple(dump.repairs[quirk] for quirk in quirks) == repairs
    assert len(dump.latest_labels) == sizes[0]
    assert not dump.rejected
