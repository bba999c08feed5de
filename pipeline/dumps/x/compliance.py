"""X's word that a post or an account must go: from the compliance streams, or a batch job."""

from typing import Any

import msgspec

from pipeline.dumps.x.threads import Threads
from pipeline.dumps.x.tweets import Named, XId, time_of
from topics.messages import Kind, Post

_ERASURES: dict[str, Kind] = {
    "delete": "delete",
    "drop": "delete",
    "user_delete": "forget",
    "user_protect": "forget",
    "user_suspend": "forget",
}
_UNDOES = {
    "undrop": "drop",
    "user_undelete": "user_delete",
    "user_unprotect": "user_protect",
    "user_unsuspend": "user_suspend",
}
_EDITS = ("tweet_edit", "post_edit")
# Rumorline keeps no places and no profiles, and knows nothing of countries.
_HARMLESS = ("scrub_geo", "user_profile_modification", "status_withheld", "user_withheld")
_EVENTS = frozenset((*_ERASURES, *_UNDOES, *_EDITS, *_HARMLESS, "withheld"))


class Event(Named):
    """v1.1 names an account at the top, and all else is one level down."""

    tweet: Named | None = None
    post: Named | None = None
    status: Named | None = None
    user: Named | None = None
    favorite: object = None
    edit_tweet_ids: tuple[XId, ...] = ()
    edit_post_ids: tuple[XId, ...] = ()
    event_at: str | None = None
    timestamp_ms: int | None = None


class Finding(Named):
    """A line of a batch job's results."""

    action: str = ""
    reason: str = ""
    redacted_at: str | None = None
    created_at: str | None = None


def is_event(record: dict[str, Any]) -> bool:
    if "id" in record:
        return "action" in record and "text" not in record
    return not _EVENTS.isdisjoint(record)


def apply(record: dict[str, Any], threads: Threads) -> bool:
    """Returns whether the event is of a kind that changes anything."""
    if "id" in record:
        return _apply_finding(msgspec.convert(record, Finding), threads)
    name = next(name for name in record if name in _EVENTS)
    event = msgspec.convert(record[name], Event, strict=False)
    cause = _UNDOES.get(name, name)
    if name in _EDITS:
        threads.join_versions(list(map(str, event.edit_tweet_ids or event.edit_post_ids)))
    elif cause in _ERASURES and not event.favorite:
        kind = _ERASURES[cause]
        subject = event.user if kind == "forget" else event.tweet or event.post or event.status
        said = event.event_at or (event.timestamp_ms and f"{event.timestamp_ms // 1000}.0")
        threads.erase(_erasure(subject or event, kind, said), cause, is_lifted=name in _UNDOES)
    else:
        return False
    return True


def _apply_finding(finding: Finding, threads: Threads) -> bool:
    # The action is `delete` even where only a place or an old version is to go.
    if finding.action != "delete" or finding.reason in ("scrub_geo", "tweet_edited", "edited"):
        return False
    threads.erase_post_or_account(
        _erasure(finding, "delete", finding.redacted_at or finding.created_at)
    )
    return True


def _erasure(subject: Named, kind: Kind, time: object) -> Post:
    if (name := subject.name) is None:
        raise ValueError("the compliance event names no `id`")
    return Post(name, kind, time_of(time, name))
