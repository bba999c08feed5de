"""A JSON file as the text of each object in it, without holding the file."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import IO

from pipeline.dumps.dump import Sink
from pipeline.dumps.files import MAX_RECORD_BYTES, TOO_LONG, Files, bounded_lines

Reject = Callable[[int, str], None]

# Bytes that are not UTF-8 then spoil only their own object.
_PASS_THROUGH = "surrogateescape"
_READ_AHEAD = 1 << 16
# An array, or an object that goes on past its first line.
_DOCUMENT = re.compile(rb'\[\s*[{\]]|\{([^\r\n]*[\[{,])?[ \t]*[\r\n]+(\s*"|[ \t]+\{)')
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]]*")
_scan = json.JSONDecoder().raw_decode


def objects(files: Files, path: PurePosixPath, rejected: Sink[str]) -> Iterator[tuple[int, bytes]]:
    """Each with the number of its first line. The text may yet prove not to be JSON."""
    split = _in_document if _DOCUMENT.match(files.head(path)) else _on_lines
    with files.text(path, errors=_PASS_THROUGH) as file:
        yield from split(file, lambda number, fault: rejected.append(f"{path}:{number}: {fault}"))


def _on_lines(file: IO[str], reject: Reject) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(bounded_lines(file), 1):
        if len(line) == MAX_RECORD_BYTES:
            reject(number, f"the line is {TOO_LONG}")
        elif text := line.strip():
            yield number, text.encode("utf-8", _PASS_THROUGH)


def _in_document(file: IO[str], reject: Reject) -> Iterator[tuple[int, bytes]]:
    """Objects on any number of lines, in arrays or one after another."""
    text, start, number, open_arrays = "", 0, 1, 0
    while True:
        gap = _BETWEEN_OBJECTS.match(text, start)[0]  # type: ignore[index]
        start, number = start + len(gap), number + gap.count("\n")
        open_arrays += gap.count("[") - gap.count("]")
        try:
            end = _scan(text, start)[1]
        except (ValueError, RecursionError) as error:
            # The object may only be cut short by the end of what has been read.
            size = len(text) - start
            if not (more := file.read(min(size + _READ_AHEAD, MAX_RECORD_BYTES - size))):
                if size or open_arrays:
                    reached = getattr(error, "pos", start)
                    reject(number + text.count("\n", start, reached), _fault(error, size))
                return
            text, start = text[start:] + more, 0
        else:
            yield number, text[start:end].encode("utf-8", _PASS_THROUGH)
            start, number = end, number + text.count("\n", start, end)


def _fault(error: Exception, size: int) -> str:
    if not size:
        return "the file ends before its array does"
    cause = error.msg if isinstance(error, json.JSONDecodeError) else "too deep or too long"
    extent = f", or an object {TOO_LONG}" if size == MAX_RECORD_BYTES else ""
    return f"invalid JSON ({cause}){extent}: this object and the rest of the file are not read"
