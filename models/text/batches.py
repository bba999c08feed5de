"""Texts of similar length in batches of a fixed number of tokens, so that little is padding."""

from collections.abc import Callable, Iterable, Iterator
from itertools import batched, chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Sorted together. Later ones are tokenised while these are run.
TEXTS_PER_CHUNK = 8192

Vectors = NDArray[np.float32]
Runtime = Callable[[Iterable[list[int]]], Vectors]
"""From each text's token ids to its vector."""


class Batch(NamedTuple):
    ids: NDArray[np.int64]
    mask: NDArray[np.int64]


def in_batches(run: Callable[[Iterable[Batch]], Vectors], budget: int) -> Runtime:
    def run_texts(texts: Iterable[list[int]]) -> Vectors:
        order: list[int] = []

        def batches() -> Iterator[Batch]:
            for chunk in batched(texts, TEXTS_PER_CHUNK, strict=False):
                rows = np.argsort([-len(tokens) for tokens in chunk], kind="stable")
                order.extend(rows + len(order))
                yield from _fill([chunk[row] for row in rows], budget)

        return run(batches())[np.argsort(order)]

    return run_texts


def _fill(longest_first: list[list[int]], budget: int) -> Iterator[Batch]:
    start = 0
    while start < len(longest_first):
        width = len(longest_first[start])
        texts = longest_first[start : start + max(1, budget // width)]
        mask = np.arange(width) < np.array([len(tokens) for tokens in texts])[:, None]
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = list(chain.from_iterable(texts))
        yield Batch(ids, mask.astype(np.int64))
        start += len(texts)
