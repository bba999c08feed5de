"""The line-per-cascade files: labels, source texts, events and splits."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import cast

from models.classes import LABELS
from pipeline.dumps.dump import Findings
from pipeline.dumps.files import Files
from pipeline.errors import UserError
from topics.codec import label_name
from topics.messages import LabelName

_GAP = r"""["']?\s*[\t:,;| ]\s*["']?"""
_ID = r"(?P<id>[0-9]+)"
_LABEL = r"""["']?(?P<label>[A-Za-z][A-Za-z_ -]*?)"""
_END = rf"""(?:["']?$|{_GAP})"""
_LONGEST_LINE = 4096


@dataclass(frozen=True)
class Tables:
    files: Files
    dump: Findings
    tree_ids: Collection[str]

    def labels(self) -> dict[str, LabelName]:
        found: dict[str, LabelName] = {}
        for place, row in self._rows("label.txt", _LABEL + _GAP + _ID + _END, "label:ID"):
            name = label_name(row["label"])
            if name in LABELS:
                found[row["id"]] = cast(LabelName, name)
            else:
                self.dump.rejected.append(f"{place}: unknown label {row['label']!r}")
        return found

    def source_texts(self) -> dict[str, str]:
        pattern = rf"""(?P<quote>"?){_ID}"?(?:(?P<gap>[\t,;| ])\s*(?P<text>.*)|$)"""
        rows = self._rows("source_tweets.txt", pattern, "ID <tab> text")
        return {row["id"]: _unquoted(row) for _, row in rows if row["text"]}

    def events(self) -> dict[str, str]:
        pattern = rf"{_LABEL}{_GAP}(?P<event>[^\t,;|]{{1,200}}?){_GAP}{_ID}{_END}"
        rows = self._rows("*_label_all.txt", pattern, "label <tab> event <tab> ID")
        return {row["id"]: row["event"] for _, row in rows}

    def test_ids(self) -> set[str]:
        pattern = rf"""["']?\w+{_GAP}{_ID}{_END}"""
        # Part of a corpus may hold none of its test cascades.
        rows = self._rows("*_eventsep.test", pattern, "user <tab> ID <tab> text", must_match=False)
        return {row["id"] for _, row in rows}

    def _rows(
        self, name: str, pattern: str, layout: str, must_match: bool = True
    ) -> Iterator[tuple[str, re.Match[str]]]:
        for path in self.files.find(name):
            rows = [
                (f"{path}:{number}", re.match(pattern, line[:_LONGEST_LINE]))
                for number, line in self.files.lines(path)
                if line.strip(",;|\t ")
            ]
            if (
                must_match
                and rows
                and not any(row and row["id"] in self.tree_ids for _, row in rows)
            ):
                raise UserError(
                    f"no line of {path} has the form `{layout}` with the ID of a file in tree/; "
                    "a spreadsheet may have rounded or reformatted the IDs"
                )
            for place, row in rows:
                if row:
                    yield place, row
                else:
                    self.dump.rejected.append(f"{place}: expected `{layout}`")


def _unquoted(row: re.Match[str]) -> str:
    """Undo a spreadsheet's quoting, and keep the quotation marks of a tweet itself."""
    text = row["text"]
    cell = re.fullmatch(r'"((?:[^"]|"")*)"', text)
    if cell and (row["quote"] or row["gap"] in text or '""' in text):
        return cell[1].replace('""', '"')
    return text
