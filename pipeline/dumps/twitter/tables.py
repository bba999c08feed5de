"""The line-per-cascade files: labels, source texts, events and splits."""

import re
from collections.abc import Iterator
from typing import cast

from models.classes import LABELS
from pipeline.dumps.dump import Dump
from pipeline.dumps.files import Files
from pipeline.errors import UserError
from topics.codec import label_name
from topics.messages import LabelName

_GAP = r"""["']?\s*[\t:,;| ]\s*["']?"""
_ID = r"(?P<id>\d+)"
_LABEL = r"""["']?(?P<label>[A-Za-z][A-Za-z_ -]*?)"""
_END = rf"""(?:["']?$|{_GAP})"""


def labels(files: Files, dump: Dump) -> dict[str, LabelName]:
    found: dict[str, LabelName] = {}
    for place, row in _rows(files, "label.txt", _LABEL + _GAP + _ID + _END, "label:ID", dump):
        name = label_name(row["label"])
        if name in LABELS:
            found[row["id"]] = cast(LabelName, name)
        else:
            dump.rejected.append(f"{place}: unknown label {row['label']!r}")
    return found


def source_texts(files: Files, dump: Dump) -> dict[str, str]:
    pattern = rf"""["']?{_ID}(?:["']?[\t,;| ]\s*(?P<text>.*)|$)"""
    rows = _rows(files, "source_tweets.txt", pattern, "ID <tab> text", dump)
    return {row["id"]: row["text"] for _, row in rows if row["text"]}


def events(files: Files, dump: Dump) -> dict[str, str]:
    pattern = rf"{_LABEL}{_GAP}(?P<event>[^\t,;|]{{1,200}}?){_GAP}{_ID}{_END}"
    rows = _rows(files, "*_label_all.txt", pattern, "label <tab> event <tab> ID", dump)
    return {row["id"]: row["event"] for _, row in rows}


def test_ids(files: Files, dump: Dump) -> set[str]:
    pattern = rf"""["']?\w+{_GAP}{_ID}{_END}"""
    rows = _rows(files, "*_eventsep.test", pattern, "user <tab> ID <tab> text", dump)
    return {row["id"] for _, row in rows}


def _rows(
    files: Files, name: str, pattern: str, layout: str, dump: Dump
) -> Iterator[tuple[str, re.Match[str]]]:
    for path in files.find(name):
        lines = [(number, line) for number, line in files.lines(path) if line.strip(",;|\t ")]
        rows = [(f"{path}:{number}", re.match(pattern, line[:4096])) for number, line in lines]
        if rows and not any(row for _, row in rows):
            raise UserError(f"{path} has no line of the form `{layout}`")
        for place, row in rows:
            if row:
                yield place, row
            else:
                dump.rejected.append(f"{place}: expected `{layout}`")
