"""Verdicts as CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Iterator
from io import StringIO
from typing import get_args

from pipeline.dumps.sheets.cells import TEXT_MARK
from topics.messages import LabelName, Verdict

# Every class, since `verdicts --follow` may see a model with others take over.
_CLASSES = get_args(LabelName)
COLUMNS = (
    *("id", "label", "confident", "probability", *(f"p_{name}" for name in _CLASSES)),
    *("posts", "sharers", "known_sharers", "trust", "distrust", "uncertainty"),
    *("event", "model", "revision", "time"),
)
# What a spreadsheet leaves as it is: no formula, no number over 11 digits, no date, no TRUE.
_LEFT_ALONE = re.compile(
    r"[1-9][0-9]{0,10}"
    r"|(?!true$|false$|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|n/?a[nt]?$|null$|none$)"
    r"[a-z](.*\S)?",
    re.IGNORECASE,
)


def csv_lines(verdicts: Iterable[Verdict], with_header: bool) -> Iterator[bytes]:
    if with_header:
        yield _line(COLUMNS)
    yield from (_line(_cells(verdict)) for verdict in verdicts)


def _cells(verdict: Verdict) -> list[object]:
    opinion, evidence = verdict.opinion, verdict.evidence
    return [
        _as_text(verdict.id),
        verdict.label,
        str(verdict.confident).lower(),
        *(_share(verdict.probabilities.get(name)) for name in (verdict.label, *_CLASSES)),
        *(verdict.posts, evidence.sharers, evidence.known_sharers),
        *map(_share, (opinion.trust, opinion.distrust, opinion.uncertainty)),
        *map(_as_text, (verdict.event, verdict.model)),
        verdict.revision,
        verdict.time.isoformat(),
    ]


def _as_text(value: str) -> str:
    return value if _LEFT_ALONE.fullmatch(value) else TEXT_MARK + value


def _share(value: float | None) -> str:
    return "" if value is None else f"{value:.6f}"


def _line(cells: Iterable[object]) -> bytes:
    csv.writer(text := StringIO()).writerow(cells)
    return text.getvalue().encode()
