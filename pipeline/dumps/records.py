"""Files of posts with files of labels beside them, in JSON or in tables: which of them to read."""

import logging
from collections.abc import Iterable
from pathlib import PurePosixPath

from msgspec.structs import replace

from pipeline.dumps import jsonl, sheets
from pipeline.dumps.dump import Findings
from pipeline.dumps.files import Files, suffix_of
from pipeline.dumps.x.threads import Threads, open_threads
from topics.messages import Label, Post

log = logging.getLogger(__name__)

_SUFFIXES = (*jsonl.SUFFIXES, *sheets.SUFFIXES)
_SHOWN_FILES = 5


def locate(files: Files) -> set[PurePosixPath]:
    return {path.parent for path in files.find("posts.jsonl")}


def locate_loosely(files: Files) -> set[PurePosixPath]:
    """For where nothing else was found: posts in any format, or else under any name."""
    if named := _named(files, "posts"):
        return {path.parent for path in named}
    return {PurePosixPath()} if len(files.openers) == 1 or _readable(files) else set()


def read(files: Files, dump: Findings) -> None:
    named, others, labels = _choose(files)
    with open_threads() as threads:
        for path in named + others:
            if jsonl.is_json(files, path):
                dump.posts.extend(jsonl.posts(files, path, threads, dump))
            else:
                _keep(sheets.messages(files, path, Post, dump, path in named), threads, dump)
        dump.posts.extend(threads.posts())
        for path in labels:
            if jsonl.is_json(files, path):
                _keep(jsonl.labels(files, path, dump), threads, dump)
            else:
                _keep(sheets.messages(files, path, Label, dump, is_needed=True), threads, dump)


def _keep(messages: Iterable[Post | Label], threads: Threads, dump: Findings) -> None:
    for message in messages:
        if isinstance(message, Post):
            dump.posts.append(message)
        else:
            dump.labels.append(replace(message, id=threads.first_version(message.id)))


def _choose(files: Files) -> tuple[list[PurePosixPath], ...]:
    """The files named `posts`, the others that may hold posts, and the files of labels."""
    if len(files.openers) == 1:
        return list(files.openers), [], []
    named = _named(files, "posts")
    beside = Files({path: opener for path, opener in files.openers.items() if not path.parent.name})
    labels = _named(beside if named else files, "labels")
    unnamed = Files({p: opener for p, opener in files.openers.items() if p not in named + labels})
    if not named or any(jsonl.is_from_network(files, path) for path in named):
        return named, _readable(unnamed), labels
    # Beside a user's own `posts` there may be anything, such as the files that it was made from.
    if unread := sorted(str(path) for path in unnamed.openers if suffix_of(path) in _SUFFIXES):
        shown = ", ".join(unread[:_SHOWN_FILES])
        log.warning("Files not read, since there is %s: %d (%s)", named[0], len(unread), shown)
    return named, [], labels


def _named(files: Files, stem: str) -> list[PurePosixPath]:
    in_any_format = (path for suffix in _SUFFIXES for path in files.find(stem + suffix))
    return files.find(f"{stem}.jsonl") or list(in_any_format)


def _readable(files: Files) -> list[PurePosixPath]:
    paths = sorted(files.openers, key=str)
    return [p for p in paths if suffix_of(p) in sheets.SUFFIXES or jsonl.is_json(files, p)]
