"""Trees as arrays of parent positions. Position 0 is the source, and is its own parent."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Positions = NDArray[np.int64]


def climb(parents: Positions) -> tuple[Positions, Positions]:
    """Each node's topmost ancestor and its depth, by pointer doubling: O(n log depth)."""
    tops = parents
    depths = (parents != np.arange(len(parents))).astype(np.int64)
    for _ in range(len(parents).bit_length()):
        higher = tops[tops]
        if np.array_equal(higher, tops):
            break
        depths = depths + depths[tops]
        tops = higher
    return tops, depths


def without_cycles(parents: Sequence[int]) -> Positions:
    """Hang every node that is its own ancestor from the source."""
    tree = np.array(parents, dtype=np.int64)
    tree[0] = 0
    tops = tree
    for _ in range(len(tree).bit_length()):
        tops = tops[tops]
    tree[tops] = 0
    return tree
