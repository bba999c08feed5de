"""JSON files of Rumorline's own messages, of X's records or of Jetstream's, in any mix."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from pipeline.dumps import x
from pipeline.dumps.dump import Dump, Findings
from pipeline.dumps.files import Files, suffix_of
from pipeline.dumps.objects import objects
from pipeline.dumps.x.threads import Threads
from pipeline.feeds import jetstream
from topics.codec import MessageError, decode_label, decode_object, encode, post_from, within_limit
from topics.messages import Label, Post

SUFFIXES = (".jsonl", ".ndjson", ".json")
_SAMPLED_OBJECTS = 10


def is_json(files: Files, path: PurePosixPath) -> bool:
    return suffix_of(path) in SUFFIXES or files.head(path).lstrip(b"[ \t\r\n").startswith(b"{")


def is_from_network(files: Files, path: PurePosixPath) -> bool:
    """Whether the file begins with what X or Jetstream sent."""
    if not is_json(files, path):
        return False
    for _, raw in islice(objects(files, path, []), _SAMPLED_OBJECTS):
        with suppress(MessageError):
            if not _is_own(decode_object(raw)):
                return True
    return False


def posts(files: Files, path: PurePosixPath, threads: Threads, dump: Findings) -> Iterator[Post]:
    """X's posts go to `threads` instead, since each depends on others."""
    for number, raw in objects(files, path, dump.rejected):
        try:
            # Only a page of X's may be longer than a message.
            record = decode_object(raw if raw.startswith(b"{") else within_limit(raw))
            if _is_own(record):
                within_limit(raw)
                yield post_from(record)
            elif jetstream.is_event(record):
                yield from jetstream.posts_of(record)
            else:
                x.read_record(record, f"{path}:{number}", threads, dump)
        except MessageError as error:
            dump.rejected.append(f"{path}:{number}: {error}")


def labels(files: Files, path: PurePosixPath, dump: Findings) -> Iterator[Label]:
    for number, raw in objects(files, path, dump.rejected):
        try:
            yield decode_label(raw)
        except MessageError as error:
            dump.rejected.append(f"{path}:{number}: {error}")


def write(dump: Dump, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, messages in (("posts.jsonl", dump.posts), ("labels.jsonl", dump.labels)):
        with (folder / name).open("xb") as file:
            file.writelines(encode(message) + b"\n" for message in messages)


def _is_own(record: dict[str, Any]) -> bool:
    """Ours may have any other fields, a network's among them. What is nobody's counts as ours."""
    if "id" in record and "kind" in record:
        return True
    names = {name.strip().lower() for name in record}
    is_like_ours = "id" in names and bool(names & {"kind", "time"})
    return is_like_ours or not (jetstream.is_event(record) or x.is_record(record))
