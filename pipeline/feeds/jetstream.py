"""Bluesky's Jetstream events as posts. Version 1 nests a commit, and version 2 wraps a flat one."""

from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from topics.codec import MessageError
from topics.messages import MAX_ID_LENGTH, Kind, Post
from topics.times import parse_time

POST, REPOST = COLLECTIONS = ("app.bsky.feed.post", "app.bsky.feed.repost")
LEXICON = "network.bsky.jetstream.subscribeEvents"
# The network allows 3,000 bytes, but Jetstream does not check records.
MAX_TEXT_LENGTH = 3000


class Event(NamedTuple):
    time: datetime | None
    """When Jetstream saw it. None for a frame that is only a notice."""
    post: Post | None = None
    languages: tuple[str, ...] = ()
    """As its author declared them."""
    notice: str = ""


class _Link(Struct):
    """To a record. A quote that also has media wraps it once more."""

    uri: str = ""
    record: _Link | None = None


class _Reply(Struct):
    parent: _Link


class _Record(Struct, rename="camel"):
    created_at: object = None
    text: str = ""
    langs: list[str] | None = None
    reply: _Reply | None = None
    subject: _Link | None = None
    embed: _Link | None = None


class _Commit(Struct):
    operation: str
    collection: str
    rkey: str
    record: object = None


def is_event(record: dict[str, Any]) -> bool:
    is_v2 = str(record.get("$type")).startswith(("message", "error", LEXICON))
    return is_v2 or ("did" in record and "time_us" in record)


def posts_of(record: dict[str, Any]) -> list[Post]:
    """Empty for a like, a follow and so on."""
    post = read_event(record).post
    return [post] if post else []


def read_event(frame: object) -> Event:
    try:
        fields = msgspec.convert(frame, dict[str, Any])
        return _read(msgspec.convert(fields.get("payload", fields), dict[str, Any]))
    except KeyError as error:
        raise MessageError(f"the Jetstream event has no {error}") from None
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise MessageError(f"not a Jetstream event: {error}") from None


def _read(fields: dict[str, Any]) -> Event:
    kind = fields.get("kind") or str(fields["$type"]).rpartition("#")[2]
    if kind in ("info", "error"):
        name = fields.get("name") or fields.get("error")
        return Event(None, notice=f"{name}: {fields.get('message', '')}"[:300])
    seen = parse_time(fields["time_us"] / 1e6 if "time_us" in fields else fields["time"])
    if kind == "account":
        account = msgspec.convert(fields["account"], dict[str, Any])
        # Any other status may be lifted again, and a `forget` is for good.
        if account.get("status") == "deleted" and not account.get("active"):
            return Event(seen, Post(_id(fields["did"]), "forget", seen))
    elif kind == "commit":
        commit = msgspec.convert(fields.get("commit", fields), _Commit)
        if commit.collection in COLLECTIONS:
            return _read_commit(commit, _id(fields["did"]), seen)
    return Event(seen)


def _read_commit(commit: _Commit, author: str, seen: datetime) -> Event:
    uri = _id(f"at://{author}/{commit.collection}/{commit.rkey}")
    if commit.operation == "delete":
        return Event(seen, Post(uri, "delete", seen))
    record = msgspec.convert(commit.record, _Record)
    kind, parent = _place(commit.collection, record)
    if parent == uri:
        raise ValueError(f"the {kind} is its own parent")
    time = seen
    with suppress(ValueError):
        time = min(parse_time(record.created_at), seen)  # The author's app sets this one.
    post = Post(uri, kind, time, None, parent, author, record.text[:MAX_TEXT_LENGTH] or None)
    return Event(seen, post, tuple(record.langs or ()))


def _place(collection: str, record: _Record) -> tuple[Kind, str | None]:
    """A reply's own root is not used: it may be a quote, whose cascade starts further up."""
    if collection == REPOST:
        return "repost", _id(record.subject and record.subject.uri)
    if record.reply:
        return "reply", _id(record.reply.parent.uri)
    link = record.embed
    while link and not link.uri:
        link = link.record
    # Lists and feeds can be embedded too.
    return ("quote", _id(link.uri)) if link and f"/{POST}/" in link.uri else ("source", None)


def _id(value: object) -> str:
    if not isinstance(value, str) or not 0 < len(value) <= MAX_ID_LENGTH:
        raise ValueError(f"an account or a post has no id of 1 to {MAX_ID_LENGTH} characters")
    return value
