"""Times as producers spell them."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from dateutil import parser

# An offset from UTC can carry a time past the years that Python has.
EARLIEST, LATEST = datetime(1, 1, 2, tzinfo=UTC), datetime(9999, 12, 30, tzinfo=UTC)

_EPOCH = re.compile(r"\d{9,}(\.\d*)?|\d+\.\d*")
_YEAR_FIRST = re.compile(r"\d{4}\D")
_LONGEST = 64


def parse_time(value: object) -> datetime:
    """Read ISO 8601, epoch seconds or any other unambiguous spelling. No offset means UTC."""
    if isinstance(value, str) and len(value) <= _LONGEST:
        value = value.strip()
        if not _EPOCH.fullmatch(value):
            time = _parse_text(value)
            return time if time.tzinfo else time.replace(tzinfo=UTC)
    elif isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError("`time` must be ISO 8601 or epoch seconds")
    try:
        return datetime.fromtimestamp(float(value), UTC)
    except ValueError, OverflowError, OSError:
        raise ValueError(f"`time` {value} is out of range: use seconds, not milliseconds") from None


def _parse_text(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    with suppress(ValueError):
        return datetime.strptime(text, "%a %b %d %H:%M:%S %z %Y")  # X's own, twenty times faster.
    # Two readings with different assumptions agree only where the text leaves nothing open.
    day_first = not _YEAR_FIRST.match(text)
    try:
        first, second = (
            parser.parse(text, default=default, dayfirst=order, yearfirst=order, tzinfos=_zone)
            for default, order in (
                (datetime(2000, 1, 1, tzinfo=UTC), False),
                (datetime(2004, 3, 3, tzinfo=UTC), day_first),
            )
        )
        if first == second and not re.search(r"[A-Z][+-]\d", text):
            return first
    except ValueError, ArithmeticError:
        raise ValueError(f"`time` {text!r} is not a date: use ISO 8601") from None
    raise ValueError(f"`time` {text!r} is ambiguous: use ISO 8601")


def _zone(name: str | None, offset: int | None) -> int:
    if name and offset is None:
        raise ValueError(f"unknown time zone {name}")
    if abs(offset or 0) >= 86_400:
        raise ValueError("no time zone is a day from UTC")
    return offset or 0
