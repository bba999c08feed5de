"""A transformer's vectors on disk, so that a repeated evaluation does not compute them again."""

import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from hashlib import blake2b
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

# An interrupted run keeps all but its last chunk.
TEXTS_PER_CHUNK = 2048

_SETUP = """
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB);
    CREATE TABLE IF NOT EXISTS uses (key BLOB PRIMARY KEY, time REAL) WITHOUT ROWID;
"""

Embed = Callable[[list[str]], NDArray[np.float32]]


def saved_in(path: Path, embed: Embed) -> Embed:
    """`embed`, with its results kept by a hash of each text. The file holds no text."""

    def embed_once(texts: list[str]) -> NDArray[np.float32]:
        keys = [blake2b(text.encode(), digest_size=16).digest() for text in texts]
        with _open(path) as file:
            with file:
                uses = [(key, time.time()) for key in keys]
                file.executemany("INSERT OR REPLACE INTO uses VALUES (?, ?)", uses)
            query = "SELECT key, vector FROM vectors WHERE key = ?"
            found = dict(row for key in keys for row in file.execute(query, (key,)))
            missing = [pair for pair in zip(keys, texts, strict=True) if pair[0] not in found]
            for start in range(0, len(missing), TEXTS_PER_CHUNK):
                chunk = dict(missing[start : start + TEXTS_PER_CHUNK])
                vectors = embed(list(chunk.values())).astype("<f4")
                rows = list(zip(chunk, map(bytes, vectors), strict=True))
                with file:
                    file.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
                found.update(rows)
        return np.stack([np.frombuffer(found[key], "<f4") for key in keys])

    return embed_once


def drop_unused(folder: Path, since: float) -> None:
    """Remove every vector in the folder that nothing has asked for since then."""
    for path in folder.glob("*.sqlite"):
        with _open(path) as file, file:
            file.execute("DELETE FROM uses WHERE time < ?", (since,))
            file.execute("DELETE FROM vectors WHERE key NOT IN (SELECT key FROM uses)")


def _open(path: Path) -> closing[sqlite3.Connection]:
    path.parent.mkdir(parents=True, exist_ok=True)
    file = sqlite3.connect(path, timeout=60)
    file.executescript(_SETUP)
    return closing(file)
