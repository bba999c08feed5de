"""One tweet, in the spelling of API v1.1, of v2, or of v2 as twarc flattens it."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Annotated

from msgspec import Meta, Struct

from pipeline.dumps.dump import LONGEST_TEXT
from topics.messages import Id, Kind
from topics.times import EARLIEST, LATEST, parse_time

XId = Id | Annotated[int, Meta(ge=0, le=2**63 - 1)]

_SNOWFLAKE_EPOCH = datetime(2010, 11, 4, 1, 42, 54, 657_000, UTC)


class Named(Struct):
    """JavaScript rounds v1.1's numbers, which is why each has a twin in text."""

    id: XId | float | None = None
    id_str: Id | None = None

    @property
    def name(self) -> str | None:
        return _exact(self.id_str or self.id)


class LongText(Struct):
    text: str | None = None
    full_text: str | None = None


class Edits(Struct):
    edit_tweet_ids: list[XId] = []


class Tweet(Named):
    created_at: str | float | None = None
    text: str | None = None
    # v1.1
    user: Named | None = None
    full_text: str | None = None
    extended_tweet: LongText | None = None
    in_reply_to_status_id: XId | float | None = None
    in_reply_to_status_id_str: Id | None = None
    quoted_status_id: XId | float | None = None
    quoted_status_id_str: Id | None = None
    quoted_status: Tweet | None = None
    retweeted_status: Tweet | None = None
    edit_history: Edits | None = None
    # v2, which has renamed tweets to posts
    author_id: XId | None = None
    conversation_id: XId | None = None
    note_tweet: LongText | None = None
    note_post: LongText | None = None
    edit_history_tweet_ids: list[XId] | None = None
    edit_history_post_ids: list[XId] | None = None
    referenced_tweets: list[Tweet] | None = None
    referenced_posts: list[Tweet] | None = None
    type: str | None = None
    """Of a reference, which is a whole tweet once flattened."""

    @property
    def references(self) -> list[Tweet]:
        return self.referenced_tweets or self.referenced_posts or []

    @property
    def whole_text(self) -> str | None:
        long = self.note_tweet or self.note_post or self.extended_tweet
        return (long and (long.full_text or long.text)) or self.full_text or self.text


class Version(Struct, frozen=True, array_like=True, gc=False):
    """What matters of a tweet. An edit makes a new version, with an id of its own."""

    id: str
    kind: Kind
    time: datetime
    parent: str | None
    conversation: str | None
    author: str | None
    text: str
    history: list[str]
    """The ids of all versions, oldest first, if there are several."""


def time_in_id(tweet_id: str) -> datetime | None:
    """The time in a Snowflake id, or None if this is not one."""
    if not re.fullmatch(r"[0-9]{1,19}", tweet_id):
        return None
    return _SNOWFLAKE_EPOCH + timedelta(milliseconds=int(tweet_id) >> 22)


def time_of(said: object, tweet_id: str) -> datetime:
    """v2 gives a time only if it was asked for one."""
    time = time_in_id(tweet_id) if said is None else parse_time(said)
    if time is None:
        raise ValueError("there is no time, and none in the id")
    return min(max(time, EARLIEST), LATEST)


def versions_in(tweet: Tweet) -> Iterator[Version]:
    """The tweet, and the originals that it embeds."""
    yield version_of(tweet)
    for inner in (tweet.retweeted_status, tweet.quoted_status, *tweet.references):
        if inner and inner.whole_text is not None:
            yield from versions_in(inner)


def version_of(tweet: Tweet) -> Version:
    name, text = tweet.name, tweet.whole_text
    if name is None or text is None:
        raise ValueError("not a post: it needs `id` and `text`")
    kind, parent = _kind_and_parent(tweet)
    if parent == name:
        raise ValueError(f"a cycle: the {kind} is its own parent")
    history = tweet.edit_history_tweet_ids or tweet.edit_history_post_ids
    history = history or (tweet.edit_history or Edits()).edit_tweet_ids
    return Version(
        name,
        kind,
        time_of(tweet.created_at, name),
        parent,
        _exact(tweet.conversation_id),
        tweet.user.name if tweet.user else _exact(tweet.author_id),
        text[:LONGEST_TEXT],
        list(map(str, history)) if len(history) > 1 else [],
    )


def _kind_and_parent(tweet: Tweet) -> tuple[Kind, str | None]:
    """A reply that also quotes belongs to its conversation."""
    named = {reference.type: reference.name for reference in tweet.references}
    shared = tweet.retweeted_status and tweet.retweeted_status.name
    if parent := shared or named.get("retweeted") or named.get("reposted"):
        return "repost", parent
    answered = _exact(tweet.in_reply_to_status_id_str or tweet.in_reply_to_status_id)
    if parent := answered or named.get("replied_to"):
        return "reply", parent
    quoted = _exact(tweet.quoted_status_id_str or tweet.quoted_status_id)
    if parent := quoted or named.get("quoted") or (tweet.quoted_status or Named()).name:
        return "quote", parent
    return "source", None


def _exact(value: str | float | None) -> str | None:
    if isinstance(value, float):
        raise ValueError(f"the id {value} was rounded by a program that read it as a number")
    return None if value is None else str(value)
