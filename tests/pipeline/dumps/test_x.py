"""Every tweet here is invented."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import data
from pipeline.dumps import read_dump
from pipeline.errors import UserError
from tests.pipeline.dumps.test_twitter import ID, write_dump
from topics.codec import decode_post, encode

NOON = "2024-05-01T12:00:00.000Z"


def v2(name, text="words", **fields):
    known = {"id": name, "text": text, "created_at": NOON, "author_id": f"u{name}"}
    references = [
        {"type": kind, "id": fields.pop(kind)}
        for kind in ("quoted", "replied_to", "retweeted")
        if kind in fields
    ]
    return known | ({"referenced_tweets": references} if references else {}) | fields


def v1(name, text="words", **fields):
    known = {"id": float(name), "id_str": name, "text": text, "user": {"id_str": f"u{name}"}}
    return known | {"created_at": "Wed May 01 12:00:00 +0000 2024"} | fields


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def read(folder, *records):
    (folder / "capture").write_text(lines(*records))
    return read_dump(folder)


def members(dump):
    return {root: set(cascade.nodes) for root, cascade in dump.cascades.items()}


SOURCE = v2("1", "The owl is back", conversation_id="1")
SHARES = [
    v2("2", "Is it?", replied_to="1", quoted="9"),
    v2("3", "RT The owl", retweeted="1", conversation_id="3"),
    v2("4", "Look", quoted="1", conversation_id="4"),
]
PAGE = {"data": SHARES, "includes": {"tweets": [SOURCE], "users": [{"id": "u1"}]}, "meta": {}}
FLAT = [
    share | {"referenced_tweets": [r | (SOURCE if r["id"] == "1" else {}) for r in references]}
    for share in SHARES
    for references in [share["referenced_tweets"]]
]
OLD_SOURCE = v1("1", "The owl…", extended_tweet={"full_text": "The owl is back"})
OLD = [
    v1("2", "Is it?", in_reply_to_status_id_str="1", quoted_status_id_str="9"),
    v1("3", "RT The owl", retweeted_status=OLD_SOURCE),
    v1("4", None, full_text="Look", quoted_status=v1("1", "The owl…")),
]
SPELLINGS = {
    "page": lines(PAGE),
    "indented page": json.dumps(PAGE, indent=2),
    "indented pages": json.dumps(PAGE, indent=2).replace("\n", "\r") * 2,
    "array of pages": json.dumps([PAGE]),
    "renamed": lines(PAGE)
    .replace("referenced_tweets", "referenced_posts")
    .replace("tweets", "posts"),
    "stream": "\r\n".join(lines({"data": share, "includes": PAGE["includes"]}) for share in SHARES),
    "flattened": lines(*FLAT),
    "v1.1": lines(*OLD),
    "v1.1 array": json.dumps(OLD, indent=1),
    "v1.1 search": lines({"statuses": OLD, "search_metadata": {}}),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_way_to_save_a_conversation_gives_the_same_posts(tmp_path, spelling):
    (tmp_path / "capture.txt").write_text(SPELLINGS[spelling])
    dump = read_dump(tmp_path / "capture.txt")
    assert sorted((p.id, p.kind, p.parent, p.author, p.text) for p in dump.posts) == [
        ("1", "source", None, "u1", "The owl is back"),
        ("2", "reply", "1", "u2", "Is it?"),
        ("3", "repost", "1", "u3", None),
        ("4", "quote", "1", "u4", "Look"),
    ]
    assert {post.time.isoformat() for post in dump.posts} == {"2024-05-01T12:00:00+00:00"}
    assert (members(dump), dump.rejected) == ({"1": {"1", "2", "3", "4"}}, [])


@pytest.mark.parametrize("field", ["note_tweet", "note_post"])
def test_a_long_text_replaces_its_excerpt(tmp_path, field):
    assert read(tmp_path, v2("1", "A lo…", **{field: {"text": "A long"}})).posts[0].text == "A long"


def test_a_post_without_a_time_gets_the_one_in_its_id(tmp_path):
    dump = read(tmp_path, {"data": {"id": ID, "text": "words"}})
    assert dump.posts[0].time.isoformat() == "2015-05-17T18:08:42.117000+00:00"


def test_a_reply_reaches_its_cascade_past_a_missing_parent_and_past_a_quote(tmp_path):
    dump = read(
        tmp_path,
        v2("5", replied_to="lost", conversation_id="1"),
        v2("6", replied_to="4", conversation_id="4"),
        v2("7", replied_to="lost", conversation_id="4"),
        v2("8", conversation_id="1"),
        PAGE,
    )
    assert members(dump) == {"1": set("12345678")}


EDITED = [
    v2("1", "The owl is bcak", edit_history_tweet_ids=["1"]),
    v2("2", "Owl!", edit_history_post_ids=["1", "2"], conversation_id="2"),
    v2("3", replied_to="2", conversation_id="2"),
    v2("4", retweeted="1"),
    v2("5", quoted="6"),
    {"data": {"tweet_edit": {"tweet": {"id": "6"}, "edit_tweet_ids": ["1", "2", "6"]}}},
]


@settings(max_examples=25)
@given(st.permutations(EDITED))
def test_the_versions_of_an_edit_are_one_post_in_any_order(records):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "labels.csv").write_text("id,label\n2,false\n")
        dump = read(Path(folder), *records)
    assert members(dump) == {"1": {"1", "3", "4", "5"}}
    assert (len(dump.posts), dump.cascades["1"].source.text) == (4, "Owl!")
    assert dump.latest_labels == {"1": "false"}


def event(name, subject, target, day=2):
    return {"data": {name: {subject: {"id": target}, "event_at": f"2024-05-0{day}T00:00:00Z"}}}


@pytest.mark.parametrize(
    ("events", "gone"),
    [
        ([event("delete", "tweet", "2")], "2"),
        ([event("user_delete", "user", "u3")], "3"),
        ([event("undrop", "tweet", "2", day=3), event("drop", "tweet", "2")], ""),
        ([event("user_suspend", "user", "u3"), event("user_unprotect", "user", "u3", 3)], "3"),
        ([event("withheld", "tweet", "2"), event("scrub_geo", "user", "u3")], ""),
        ([{"delete": {"status": {"id_str": "4"}, "timestamp_ms": "1714600000000"}}], "4"),
        ([{"delete": {"favorite": {"tweet_id": 4}, "timestamp_ms": "1714600000000"}}], ""),
        ([{"user_protect": {"id": "u4", "timestamp_ms": "1714600000000"}}], "4"),
        ([{"id": "2", "action": "delete", "created_at": NOON, "reason": "deleted"}], "2"),
        ([{"id": "u3", "action": "delete", "created_at": NOON, "reason": "deactivated"}], "3"),
        ([{"id": "2", "action": "delete", "created_at": NOON, "reason": "scrub_geo"}], ""),
    ],
)
def test_compliance_erases_what_is_still_hidden_at_the_end(tmp_path, events, gone):
    (tmp_path / "a.jsonl").write_text(lines(*events))
    dump = read(tmp_path, PAGE)
    assert (members(dump), dump.rejected) == ({"1": set("1234") - set(gone)}, [])


def test_errors_are_counted_and_a_bad_tweet_spoils_only_itself(tmp_path):
    page = {"data": [SOURCE, v2("2", created_at="soon"), v1("3", id_str=None)], "errors": [{}]}
    (tmp_path / "a.jsonl").write_text(lines({"errors": [{}]}, {"limit": {}}, page) + '{"data": {')
    dump = read_dump(tmp_path)
    assert (len(dump.posts), dump.repairs) == (1, {"x_errors_and_notices": 3})
    assert [rejection[:32] for rejection in dump.rejected] == [
        "a.jsonl:3: data[1]: `time` 'soon",
        "a.jsonl:3: data[2]: the id 3.0 w",
        "a.jsonl:4: invalid JSON: unexpec",
    ]


def test_a_folder_is_read_whatever_its_files_are_called(tmp_path):
    (tmp_path / "may").mkdir()
    (tmp_path / "may" / "day 1.json").write_text(json.dumps(SHARES))
    (tmp_path / "posts.jsonl").write_text(lines(SOURCE))
    (tmp_path / "README").write_text("Collected in May")
    dump = read_dump(tmp_path)
    assert (members(dump), dump.rejected) == ({"1": set("1234")}, [])


def test_hydrated_tweets_give_a_tree_its_texts_by_id(tmp_path):
    (write_dump(tmp_path) / "replies").mkdir()
    thread = {"id_": ID, "tweets": ["the moon is late, again", "Surely not", "It is"]}
    (tmp_path / "replies" / "part.json").write_text(json.dumps(thread))
    (tmp_path / "out.jsonl").write_text("{not tweets")
    dump = read(tmp_path, {"data": [v2("72", "@moon surely not"), v2("99"), v2(ID)]})
    texts = ["the moon is late, again URL", None, "It is", "@moon surely not"]
    assert [post.text for post in dump.posts] == texts
    assert (dump.repairs, dump.rejected) == ({"hydrated_texts": 1}, [])


names = st.sampled_from(["1", "2", "3"])
values = st.recursive(
    names | st.sampled_from([None, True, 2, -1, 1.5, "", NOON, "retweeted", "replied_to"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from([*SOURCE]), inner),
    max_leaves=3,
)
FIELDS = [*OLD[0], *SHARES[0], *PAGE, "edit_history_tweet_ids", "conversation_id", "delete"]
records = st.builds(
    dict.__or__,
    st.just({}) | st.builds(v2, names) | st.builds(v2, names, replied_to=names),
    st.dictionaries(st.sampled_from(FIELDS), values | st.lists(names), max_size=2),
)


@given(st.lists(records, max_size=4))
def test_any_records_give_posts_that_the_pipeline_takes(drawn):
    with tempfile.TemporaryDirectory() as folder:
        posts = read(Path(folder), v2("0"), *drawn).posts
    assert [decode_post(encode(post)) for post in posts] == posts != []


def test_a_saved_jetstream_file_is_a_dump(tmp_path):
    def commit(collection, key, **record):
        fields = {"operation": "create", "collection": f"app.bsky.feed.{collection}", "rkey": key}
        when = {"did": "did:plc:ann", "time_us": 1714564800000000, "kind": "commit"}
        return when | {"commit": fields | {"record": record}}

    source = "at://did:plc:ann/app.bsky.feed.post/a"
    shares = (commit(name, "b", subject={"uri": source}) for name in ("like", "repost"))
    dump = read(tmp_path, commit("post", "a", text="Owl"), *shares, commit("repost", "c"))
    assert members(dump) == {source: {source, "at://did:plc:ann/app.bsky.feed.repost/b"}}
    assert [rejection[:10] for rejection in dump.rejected] == ["capture:4:"]


def test_a_file_of_accounts_is_refused_with_the_cause(tmp_path):
    with pytest.raises(UserError, match=r"capture:1: data\[0\]: not a post"):
        read(tmp_path, {"data": [{"id": "1", "username": "ann"}]})


def test_the_real_samples():
    if not (folder := data.FOLDER / "x-api-v2").exists():
        pytest.skip("needs x-api-v2 in the folder that RUMORLINE_TEST_DATA names")
    dump = read_dump(folder)
    assert (len(dump.cascades), sum(map(len, members(dump).values()))) == (10, 17)
    assert members(dump)["1576994746135764992"] == {"1576994746135764992", "1576995594388000768"}
    assert [post.kind for post in dump.posts].count("delete") == 2
    assert [reason[:35] for reason in dump.rejected] == ["streaming_output_with_error.jsonl:8"]
