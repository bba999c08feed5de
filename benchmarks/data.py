"""The public corpora, and larger and smaller workloads made from them."""

import os
from datetime import timedelta
from pathlib import Path

from msgspec.structs import replace

from pipeline.dumps.dump import Dump
from pipeline.errors import UserError
from topics.messages import Label, Post

FOLDER = Path(os.environ.get("RUMORLINE_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))

_NAMES = ("id", "root", "parent", "author")


def corpus_path(name: str) -> Path:
    path = FOLDER / f"{name}.tar.xz"
    if not path.exists():
        raise UserError(f"needs {path.name} in the folder that RUMORLINE_TEST_DATA names")
    return path


def slice_of(dump: Dump, step: int) -> Dump:
    """One cascade in `step`, whole."""
    roots = set(sorted(dump.cascades)[::step])
    posts = [post for post in dump.posts if (post.root or post.id) in roots]
    return Dump(dump.name, posts=posts, labels=[one for one in dump.labels if one.id in roots])


def copy_of(dump: Dump, number: int) -> Dump:
    """The same cascades by other accounts, later than those of the copy before."""
    times = [post.time for post in dump.posts]
    later = number * (max(times) - min(times) + timedelta(days=30))

    def copied[Message: (Post, Label)](message: Message) -> Message:
        names = {field: getattr(message, field, None) for field in _NAMES}
        renamed = {field: f"{number}-{name}" for field, name in names.items() if name}
        return replace(message, time=message.time and message.time + later, **renamed)

    return Dump(dump.name, posts=[*map(copied, dump.posts)], labels=[*map(copied, dump.labels)])
