import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import data
from benchmarks.jetstream import commit, in_version_2, uri_of
from pipeline.feeds.jetstream import LEXICON, POST, REPOST, is_event, posts_of, read_event
from topics.codec import MessageError, decode_post, encode
from topics.messages import Post

NOW = 1_790_000_000
SEEN = datetime.fromtimestamp(NOW, UTC)
OTHER = {"uri": f"at://did:plc:bo/{POST}/1"}

both_versions = pytest.mark.parametrize("shape", [dict, in_version_2])


def account(**status):
    return {"did": "did:plc:ann", "time_us": NOW * 10**6, "kind": "account", "account": status}


@both_versions
@pytest.mark.parametrize(
    ("record", "kind"),
    [
        ({}, "source"),
        ({"embed": {"external": {"uri": "https://example.org"}}}, "source"),
        ({"embed": {"record": {"uri": "at://did:plc:bo/app.bsky.graph.list/1"}}}, "source"),
        ({"reply": {"parent": OTHER, "root": {"uri": "at://elsewhere"}}}, "reply"),
        ({"reply": {"parent": OTHER}, "embed": {"record": {"uri": f"at://x/{POST}/2"}}}, "reply"),
        ({"embed": {"record": OTHER}}, "quote"),
        ({"embed": {"record": {"record": OTHER}, "media": {"images": []}}}, "quote"),
    ],
)
def test_a_post_takes_its_place(shape, record, kind):
    event = commit("did:plc:ann", "k", NOW, record | {"text": "Hello"})
    parent = None if kind == "source" else OTHER["uri"]
    assert is_event(shape(event))
    assert posts_of(shape(event)) == [
        Post(uri_of(event), kind, SEEN, None, parent, "did:plc:ann", "Hello")
    ]


@both_versions
def test_a_repost_and_its_undoing_have_one_id(shape):
    (done,) = posts_of(shape(commit("did:plc:ann", "k", NOW, {"subject": OTHER}, REPOST)))
    (undone,) = posts_of(shape(commit("did:plc:ann", "k", NOW, None, REPOST)))
    assert (done.kind, done.parent) == ("repost", OTHER["uri"])
    assert undone == Post(done.id, "delete", SEEN)


@both_versions
def test_only_an_account_that_is_deleted_is_forgotten(shape):
    assert posts_of(shape(account(active=False, status="deleted"))) == [
        Post("did:plc:ann", "forget", SEEN)
    ]
    for status in ("deactivated", "suspended", "takendown"):
        assert posts_of(shape(account(active=False, status=status))) == []


@pytest.mark.parametrize(
    ("created", "year"), [("2020-01-01T00:00:00Z", 2020), ("2999-01-01", 2026), ("soon", 2026)]
)
def test_a_post_is_no_later_than_when_it_was_seen(created, year):
    (post,) = posts_of(commit("did:plc:ann", "k", NOW, {"createdAt": created}))
    assert post.time.year == year


def test_notices_have_no_time():
    info = {"$type": "message", "payload": {"$type": f"{LEXICON}#info", "name": "OutdatedCursor"}}
    error = {"$type": "error", "error": "ConsumerTooSlow", "message": "bye"}
    assert [read_event(frame)[::3] for frame in (info, error)] == [
        (None, "OutdatedCursor: "),
        (None, "ConsumerTooSlow: bye"),
    ]


def test_the_real_sample_has_a_reply_and_a_repost():
    if not (path := data.FOLDER / "jetstream" / "golden_v1.jsonl").exists():
        pytest.skip("needs jetstream/golden_v1.jsonl in the folder that RUMORLINE_TEST_DATA names")
    events = [json.loads(line) for line in path.read_text().splitlines()]
    assert all(map(is_event, events))
    assert [post.kind for event in events for post in posts_of(event)] == ["reply", "repost"]


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=300),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["uri", "record", "parent", "text"]), inner)
    ),
    max_leaves=5,
)


@given(st.data(), anything, st.booleans())
def test_any_damage_gives_a_refusal_or_a_post_that_intake_accepts(draws, junk, is_v2):
    record = {"text": "a", "langs": ["en"], "createdAt": "2020-01-01", "embed": {"record": OTHER}}
    event = commit("did:plc:ann", "k", NOW, record | {"reply": {"parent": OTHER}})
    frame = place = json.loads(json.dumps(in_version_2(event) if is_v2 else event))
    while isinstance(place[key := draws.draw(st.sampled_from([*place]))], dict):
        if draws.draw(st.integers(0, 3)) == 3:
            break
        place = place[key]
    place[key] = junk
    try:
        posts = posts_of(frame)
    except MessageError:
        return
    assert [decode_post(encode(post)) for post in posts] == posts
