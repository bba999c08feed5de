"""Which cascades of an event tell much the same story, and so are judged together."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.opinions import Floats
from models.settings import EventSettings
from models.tree import Positions

# A cascade is compared with this many before it and after it, so a large event costs linear time.
REACH = 128


class Pairs(NamedTuple):
    judged: Positions
    """Positions in the list of judged rows, in ascending order."""
    others: Positions
    weights: Floats
    """From 0 at the event threshold to 1 for the same text."""


def related_pairs(
    rows: Positions,
    events: Positions,
    times: Floats,
    topics: NDArray[np.floating],
    settings: EventSettings,
) -> Pairs:
    """The sources related to each of `rows`. All are in order of event, then of time."""
    found = [Pairs(np.zeros(0, int), np.zeros(0, int), np.zeros(0))]
    tiles = np.split(np.arange(len(rows)), np.flatnonzero(np.diff(rows // REACH)) + 1)
    for tile in tiles if settings.context else []:
        block = rows[tile, None]
        near = np.arange(max(block[0, 0] - REACH, 0), min(block[-1, 0] + REACH + 1, len(times)))
        similarity = topics[rows[tile]].astype(np.float32) @ topics[near].astype(np.float32).T
        excess = (similarity - settings.similarity) / (1 - settings.similarity)
        is_related = (excess > 0) & (events[block] == events[near]) & (block != near)
        is_related &= np.abs(block - near) <= REACH
        is_related &= np.abs(times[block] - times[near]) <= settings.window_seconds
        lines, columns = np.nonzero(is_related)
        found.append(Pairs(tile[lines], near[columns], np.sqrt(excess[is_related], dtype=float)))
    return Pairs(*map(np.concatenate, zip(*found, strict=True)))
