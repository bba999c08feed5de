"""JSON Schemas of the public messages. `python -m topics.schemas FOLDER` writes them."""

import sys
from pathlib import Path

import msgspec

from topics.catalog import DEAD_LETTERS, LABELS, POSTS, VERDICTS
from topics.messages import DeadLetter, Label, Post, Verdict

MESSAGE_TYPES = {POSTS: Post, LABELS: Label, VERDICTS: Verdict, DEAD_LETTERS: DeadLetter}
_WIRE_TYPES = {"Id": ["string", "integer"], "Time": ["string", "number"]}


def write_schemas(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for topic, message in MESSAGE_TYPES.items():
        schema = msgspec.json.format(msgspec.json.encode(_widen(msgspec.json.schema(message))))
        (folder / f"{topic.name}.json").write_bytes(schema + b"\n")


def _widen(schema: object) -> object:
    """Allow the spellings that the codec converts."""
    if isinstance(schema, list):
        return [_widen(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    if types := _WIRE_TYPES.get(schema.get("title", "")):
        return schema | {"type": types}
    return {name: _widen(part) for name, part in schema.items()}


if __name__ == "__main__":
    write_schemas(Path(sys.argv[1]))
