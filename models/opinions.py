"""SO_fnd: subjective opinions of users, and their consensus on a cascade.

A user who shared n items, c_k of them labelled with class k and u unlabelled, has

    belief_k = (1 - alpha) c_k / n        uncertainty = (1 - alpha) u / n + alpha

The consensus operator adds belief / uncertainty over users, so it needs no order and does
not underflow in a large crowd.
"""

from collections.abc import Sequence
from functools import cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from models.classes import FAKE, LABELS, REAL, Classes, class_of

History = tuple[int, ...]
"""How many cascades a user shared, then how many of those carry each of `LABELS`."""

NO_HISTORY: History = (0,) * (1 + len(LABELS))
"""Stands for every user without a labelled share: such a user adds no evidence."""

KnownHistories = dict[str, History]
"""By user, for those who have one."""

Crowd = Sequence[tuple[History, int]]
Floats = NDArray[np.float64]


def beliefs(histories: Sequence[History], classes: Classes, alpha: float) -> Floats:
    """[users, classes]: each user's belief in each class."""
    table = np.fromiter(chain.from_iterable(histories), np.float64).reshape(-1, len(NO_HISTORY))
    totals: Floats = (1 - alpha) * table[:, 1:] @ _membership(classes)
    return totals / np.maximum(table[:, :1], 1)


def trust_and_distrust(histories: Sequence[History], classes: Classes, alpha: float) -> Floats:
    """[users, 2]. `unverified` counts as unlabelled."""
    sides = np.array([(name in REAL, name in FAKE) for name in classes], dtype=np.float64)
    return np.asarray(beliefs(histories, classes, alpha) @ sides)


def consensus(crowd: Crowd, classes: Classes, alpha: float) -> tuple[float, float, float]:
    """The crowd's trust, distrust and uncertainty."""
    sides = trust_and_distrust([history for history, _ in crowd], classes, alpha)
    evidence = sides / (1 - sides.sum(axis=1, keepdims=True))
    real, fake = (np.array([users for _, users in crowd]) @ evidence).tolist()
    total = 1 + real + fake
    return real / total, fake / total, 1 / total


@cache
def _membership(classes: Classes) -> Floats:
    rows = [[class_of(label, classes) == name for name in classes] for label in LABELS]
    return np.array(rows, dtype=np.float64)
