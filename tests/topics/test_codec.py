import json
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from topics.codec import MessageError, decode_label, decode_post, encode
from topics.messages import MAX_MESSAGE_BYTES, Post

NOON = datetime(2015, 1, 17, 12, tzinfo=UTC)


def post(**fields):
    return json.dumps({"id": "1", "kind": "source", "time": NOON.isoformat()} | fields).encode()


@pytest.mark.parametrize(
    "time",
    [
        "2015-01-17T12:00:00Z",
        "2015-01-17 12:00",
        "2015-01-17T13:00:00+01:00",
        1421496000,
        1421496000.0,
        "1421496000",
        "Sat Jan 17 12:00:00 +0000 2015",
        "17/01/2015 12:00",
        "2015/01/17 12:00 UTC",
        "January 17, 2015 12:00 PM",
    ],
)
def test_spellings_of_one_time_agree(time):
    assert decode_post(post(time=time)).time == NOON


def test_integer_ids_letter_case_bom_and_unknown_fields_are_accepted():
    raw = b'\xef\xbb\xbf{"ID": 9007199254740993, "Kind": "Reply", "time": 0, "parent": 1, "x": []}'
    expected = Post("9007199254740993", "reply", datetime.fromtimestamp(0, UTC), parent="1")
    assert decode_post(raw) == expected


@pytest.mark.parametrize(
    ("raw", "reason"),
    [
        (None, "empty"),
        (b"{", "invalid JSON"),
        (b'{"id": "\xff"}', "invalid JSON"),
        (b"[" * 5000, "invalid JSON"),
        (b"[]", "not a JSON object"),
        (b'{"id": "1", "kind": "source"}', "time"),
        (post(id=None), r"\$\.id"),
        (post(id=""), r"\$\.id"),
        (post(id=1.5e17), r"\$\.id"),
        (post(id=True), r"\$\.id"),
        (post(kind="like"), "like"),
        (post(kind="reply"), "needs `root` or `parent`"),
        (post(kind="reply", id="1", parent="1"), "a cycle"),
        (post(kind="quote", id="1", root="1"), "a cycle"),
        (post(extra="deep").replace(b'"deep"', b"[" * 1024 + b"]" * 1024), "depth"),
        (post(time="01/02/2015"), "ambiguous"),
        (post(time="January 2015"), "ambiguous"),
        (post(time="17 Jan 2015 12:00 GMT+1"), "ambiguous"),
        (post(time="17 Jan 2015 12:00 IST"), "not a date"),
        (post(time="Sat Jan 17 12:00:00 +9900 2015"), "not a date"),
        (post(time="soon"), "not a date"),
        (post(time=1421496000000), "milliseconds"),
        (post(time=True), "ISO 8601"),
        (post(text="x" * MAX_MESSAGE_BYTES), "over the limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_post_is_refused_with_its_reason(raw, reason):
    with pytest.raises(MessageError, match=reason):
        decode_post(raw)


@pytest.mark.parametrize(
    ("spelling", "label"),
    [("Non-Rumour", "non-rumor"), ("FALSE", "false"), (True, "true"), (None, None)],
)
def test_label_spellings(spelling, label):
    assert decode_label(json.dumps({"id": 1, "label": spelling}).encode()).label == label


@pytest.mark.parametrize("raw", [b'{"id": "1"}', b'{"id": "1", "label": "fake"}'])
def test_a_missing_or_unknown_label_is_refused_rather_than_read_as_a_retraction(raw):
    with pytest.raises(MessageError, match="label"):
        decode_label(raw)


ids = st.text(min_size=1, max_size=20)


@given(
    st.builds(
        Post,
        id=ids,
        kind=st.sampled_from(["source", "reply", "repost", "quote", "delete", "forget"]),
        time=st.datetimes(timezones=st.just(UTC)),
        parent=ids.map(lambda name: name + "." * 20),
        text=st.none() | st.text(),
    )
)
def test_a_post_survives_encoding(message):
    assert decode_post(encode(message)) == message


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("0123456789-:/ TZ+.ap"),
    st.lists,
    max_leaves=3,
)


@given(st.dictionaries(st.sampled_from(Post.__struct_fields__), values))
def test_any_field_values_give_a_usable_post_or_a_reason(fields):
    with suppress(MessageError):
        assert isinstance(decode_post(post(**fields)).time.timestamp(), float)


@pytest.mark.parametrize(
    "time",
    ["2027-01-02T09:00:00Z", "2027-01-02T11:00:00+02:00", "2027-01-02 09:00:00", 1798880400],
)
@pytest.mark.parametrize("kind", ["reply", "Reply"])
def test_a_tidy_post_and_one_that_needs_tidying_are_the_same_post(kind, time):
    post = decode_post(json.dumps({"id": "r", "kind": kind, "time": time, "root": "s"}).encode())
    assert post == Post("r", "reply", datetime(2027, 1, 2, 9, tzinfo=UTC), "s")
