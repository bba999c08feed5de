"""A list that may outgrow memory: an external merge sort."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from itertools import batched, chain
from typing import IO, Any

import msgspec

from topics.codec import encode

RUN_BYTES = 32 << 20
"""About how much memory the items take before they are written out, as one sorted run."""
BLOCKS_PER_RUN = 256
"""Merging holds one block of each run."""
_OBJECT_BYTES = 300
_WEIGHED_TOGETHER = 256

_Block = tuple[int, int]
"""Offset and size."""


class Spool[Item]:
    """Iterates in order of `key`. Equal items, and all without a `key`, stay as they were added."""

    def __init__(
        self, shape: type[Item], file: IO[bytes], key: Callable[[Item], Any] | None = None
    ) -> None:
        self._decode: Callable[[bytes], list[Item]] = msgspec.json.Decoder(list[shape]).decode  # type: ignore[valid-type]
        self._file, self._key = file, key
        self._runs: list[list[_Block]] = []
        self._held: list[Item] = []
        self._written = self._weighed = self._held_bytes = 0

    def __len__(self) -> int:
        return self._written + len(self._held)

    def append(self, item: Item) -> None:
        self._held.append(item)
        if len(self._held) - self._weighed >= _WEIGHED_TOGETHER:
            self._weigh()

    def extend(self, items: Iterable[Item]) -> None:
        for some in batched(items, _WEIGHED_TOGETHER, strict=False):
            self._held += some
            self._weigh()

    def __iter__(self) -> Iterator[Item]:
        if not self._key:
            return self.in_any_order()
        runs = [*map(self._read, self._runs), sorted(self._held, key=self._key)]
        return iter(heapq.merge(*runs, key=self._key))

    def in_any_order(self) -> Iterator[Item]:
        return chain(*map(self._read, self._runs), self._held)

    def _weigh(self) -> None:
        latest = self._held[self._weighed :]
        self._held_bytes += len(encode(latest)) + _OBJECT_BYTES * len(latest)
        self._weighed = len(self._held)
        if self._held_bytes >= RUN_BYTES:
            self._write_run()

    def _write_run(self) -> None:
        items = sorted(self._held, key=self._key) if self._key else self._held
        step = 1 + len(items) // BLOCKS_PER_RUN
        blocks = (encode(items[start : start + step]) for start in range(0, len(items), step))
        self._runs.append([(self._file.seek(0, 2), self._file.write(block)) for block in blocks])
        self._written += len(items)
        self._held, self._weighed, self._held_bytes = [], 0, 0

    def _read(self, run: list[_Block]) -> Iterator[Item]:
        return chain.from_iterable(map(self._read_block, run))

    def _read_block(self, block: _Block) -> list[Item]:
        self._file.seek(block[0])
        return self._decode(self._file.read(block[1]))
