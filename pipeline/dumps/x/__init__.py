"""What X's API v1.1 and v2 send, as twarc or the API itself writes it."""

from collections.abc import Iterator
from typing import Any

import msgspec

from pipeline.dumps.dump import Findings
from pipeline.dumps.x import compliance
from pipeline.dumps.x.threads import Threads
from pipeline.dumps.x.tweets import Tweet, versions_in

_PAGE_PARTS = ("data", "statuses", "results")
_INCLUDED_PARTS = ("tweets", "posts")
_NOTICES = frozenset(("errors", "limit", "warning", "disconnect", "detail"))
_MARKS = frozenset((*_PAGE_PARTS, "includes", "meta", *_NOTICES))
_TWEET_MARKS = frozenset(
    ("id_str", "created_at", "author_id", "edit_history_tweet_ids", "edit_history_post_ids")
)


def is_record(record: dict[str, Any]) -> bool:
    return _is_single(record) or not _MARKS.isdisjoint(record)


def read_record(record: dict[str, Any], place: str, threads: Threads, dump: Findings) -> None:
    """A page's other posts are used even if one is rejected."""
    if _is_single(record):
        items = [("", record)]
    else:
        items = list(_in_page(record))
        dump.repairs["x_errors_and_notices"] += not _NOTICES.isdisjoint(record)
    for where, item in items:
        try:
            _read_item(msgspec.convert(item, dict[str, Any]), threads, dump)
        except (ValueError, RecursionError) as error:
            dump.rejected.append(f"{place}: {where}{error}")


def _is_single(record: dict[str, Any]) -> bool:
    return not _TWEET_MARKS.isdisjoint(record) or compliance.is_event(record)


def _in_page(page: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    includes = page.get("includes")
    parts = {name: page.get(name) for name in _PAGE_PARTS}
    if isinstance(includes, dict):
        parts |= {f"includes.{name}": includes.get(name) for name in _INCLUDED_PARTS}
    for name, part in parts.items():
        if isinstance(part, list):
            yield from ((f"{name}[{index}]: ", item) for index, item in enumerate(part))
        elif part is not None:
            yield f"{name}: ", part


def _read_item(item: dict[str, Any], threads: Threads, dump: Findings) -> None:
    if compliance.is_event(item):
        dump.repairs["x_events_without_effect"] += not compliance.apply(item, threads)
    else:
        for version in versions_in(msgspec.convert(item, Tweet)):
            threads.add(version)
