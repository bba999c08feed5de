"""JSON Schemas of the public messages. `python -m topics.schemas FOLDER` writes them."""

import sys
from pathlib import Path

import msgspec

from topics.catalog import DEAD_LETTERS, LABELS, POSTS, VERDICTS
from topics.messages import DeadLetter, Label, Post, Verdict

MESSAGE_TYPES = {POSTS: Post, LABELS: Label, VERDICTS: Verdict, DEAD_LETTERS: DeadLetter}


def write_schemas(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for topic, message in MESSAGE_TYPES.items():
        schema = msgspec.json.format(msgspec.json.encode(msgspec.json.schema(message)))
        (folder / f"{topic.name}.json").write_bytes(schema + b"\n")


if __name__ == "__main__":
    write_schemas(Path(sys.argv[1]))
