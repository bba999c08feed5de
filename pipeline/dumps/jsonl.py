"""Rumorline's own format: `posts.jsonl`, and optionally `labels.jsonl`, one message a line."""

from collections.abc import Callable, Iterator
from io import TextIOWrapper
from pathlib import Path, PurePosixPath
from typing import IO, TypeVar

from pipeline.dumps.dump import Dump
from pipeline.dumps.files import Files
from topics.codec import MessageError, decode_label, decode_post, encode
from topics.messages import MAX_MESSAGE_BYTES

_Message = TypeVar("_Message")


def locate(files: Files) -> set[PurePosixPath]:
    return {path.parent for path in _post_files(files)}


def read(files: Files, dump: Dump) -> None:
    for path in _post_files(files):
        dump.posts.extend(_messages(files, path, decode_post, dump))
    for path in files.find("labels.jsonl"):
        if not path.parent.name:
            dump.labels.extend(_messages(files, path, decode_label, dump))


def write(dump: Dump, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, messages in (("posts.jsonl", dump.posts), ("labels.jsonl", dump.labels)):
        with (folder / name).open("xb") as file:
            file.writelines(encode(message) + b"\n" for message in messages)


def _post_files(files: Files) -> list[PurePosixPath]:
    """A file on its own holds posts whatever it is called."""
    if len(files.openers) == 1:
        return files.find("*.jsonl") or files.find("*.ndjson") or files.find("*.json")
    return files.find("posts.jsonl")


def _messages(
    files: Files, path: PurePosixPath, decode: Callable[[bytes], _Message], dump: Dump
) -> Iterator[_Message]:
    # Bytes that are not UTF-8 pass through, so that they spoil only their own line.
    with TextIOWrapper(files.open(path), "utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(_bounded_lines(file), 1):
            try:
                if text := line.strip():
                    yield decode(text.encode(errors="surrogateescape"))
            except MessageError as error:
                hint = "; expected one object a line, not an array" if text[0] == "[" else ""
                dump.rejected.append(f"{path}:{number}: {error}{hint}")


def _bounded_lines(file: IO[str]) -> Iterator[str]:
    """Lines, each cut off once it is clearly too long to be a message."""
    longest = 2 * MAX_MESSAGE_BYTES
    while line := file.readline(longest):
        yield line
        while len(line) == longest and not line.endswith("\n"):
            line = file.readline(longest)
