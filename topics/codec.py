"""JSON in and out. Decoding accepts what real producers send, and says why it refuses."""

from codecs import BOM_UTF8
from typing import Any

import msgspec
import orjson

from topics.messages import ERASURES, MAX_MESSAGE_BYTES, Label, Post, Verdict
from topics.times import parse_time

_FIELDS = frozenset(Post.__struct_fields__ + Label.__struct_fields__)
ID_FIELDS = ("id", "root", "parent", "author", "event")

encode = msgspec.json.Encoder().encode
decode_verdict = msgspec.json.Decoder(Verdict).decode


class MessageError(ValueError):
    """A message that cannot be used. The text is the reason."""


def decode_post(raw: bytes | None) -> Post:
    return post_from(_read_message(raw))


def decode_label(raw: bytes | None) -> Label:
    return label_from(_read_message(raw))


def post_from(record: dict[str, Any]) -> Post:
    fields = _in_lower_case(record)
    if not (post := _if_tidy(fields)):
        if isinstance(kind := fields.get("kind"), str):
            fields["kind"] = kind.strip().lower()
        post = _convert(fields, Post)
    if post.kind != "source" and post.kind not in ERASURES:
        if not (post.root or post.parent):
            raise MessageError(f"a {post.kind} needs `root` or `parent`")
        if post.id in (post.root, post.parent):
            raise MessageError(f"a cycle: the {post.kind} is its own `root` or `parent`")
    return post


def label_from(record: dict[str, Any]) -> Label:
    fields = _in_lower_case(record)
    if isinstance(name := fields.get("label"), str | bool):
        fields["label"] = label_name(str(name))
    return _convert(fields, Label)


def label_name(spelling: str) -> str:
    """`Non_Rumour` and its like, as `non-rumor`."""
    name = spelling.strip().lower().replace("rumour", "rumor")
    return "non-rumor" if name in ("nonrumor", "non_rumor", "non rumor") else name


def decode_object(raw: bytes) -> dict[str, Any]:
    try:
        record = orjson.loads(raw.removeprefix(BOM_UTF8))
    except orjson.JSONDecodeError as error:
        raise MessageError(f"invalid JSON: {error}") from None
    if not isinstance(record, dict):
        raise MessageError("the message is not a JSON object")
    return record


def within_limit(raw: bytes) -> bytes:
    if len(raw) > MAX_MESSAGE_BYTES:
        raise MessageError(f"the message is over the limit of {MAX_MESSAGE_BYTES} bytes")
    return raw


def _read_message(raw: bytes | None) -> dict[str, Any]:
    if not raw:
        raise MessageError("the message is empty")
    return decode_object(within_limit(raw))


def _in_lower_case(fields: dict[str, Any]) -> dict[str, Any]:
    if not fields.keys() <= _FIELDS:
        return {name.strip().lower(): value for name, value in fields.items()} | fields
    return fields


def _if_tidy(fields: dict[str, Any]) -> Post | None:
    """Most posts need no tidying, which would double their cost."""
    try:
        post = msgspec.convert(fields, Post)
    except ValueError:
        return None
    return post if post.time.tzinfo else None


def _convert[Message: (Post, Label)](fields: dict[str, Any], shape: type[Message]) -> Message:
    for name in ID_FIELDS:
        value = fields.get(name)
        if type(value) is int:
            fields[name] = str(value)
        elif value == "" and name != "id":
            del fields[name]
    try:
        if fields.get("time") is not None:
            fields["time"] = parse_time(fields["time"])
        return msgspec.convert(fields, shape)
    except ValueError as error:
        raise MessageError(str(error)) from None
