"""SO_fnd: subjective opinions of users, and their consensus on a cascade.

A user who shared n items, c_k of them labelled with class k and u unlabelled, has

    belief_k = (1 - alpha) c_k / n        uncertainty = (1 - alpha) u / n + alpha

The consensus operator adds belief / uncertainty over users, so it needs no order and does
not underflow in a large crowd.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from models.classes import FAKE, LABELS, REAL, Classes, class_of

History = tuple[int, ...]
"""How many cascades a user shared, then how many of those carry each of `LABELS`."""

NO_HISTORY: History = (0,) * (1 + len(LABELS))
"""Stands for every user without a labelled share: such a user adds no evidence."""

Crowd = Sequence[tuple[History, int]]
Floats = NDArray[np.float64]


def summed_belief(crowd: Crowd, classes: Classes, alpha: float) -> Floats:
    """The crowd's belief in each class, added over its users."""
    users, beliefs = _beliefs(crowd, _membership(classes), alpha)
    return users @ beliefs


def consensus(crowd: Crowd, classes: Classes, alpha: float) -> tuple[float, float, float]:
    """The crowd's trust, distrust and uncertainty. `unverified` counts as unlabelled."""
    sides = np.array([(name in REAL, name in FAKE) for name in classes], dtype=np.float64)
    users, beliefs = _beliefs(crowd, _membership(classes) @ sides, alpha)
    uncertainties = 1 - beliefs.sum(axis=1, keepdims=True)
    real, fake = (users @ (beliefs / uncertainties)).tolist()
    total = 1 + real + fake
    return real / total, fake / total, 1 / total


def _beliefs(crowd: Crowd, membership: Floats, alpha: float) -> tuple[Floats, Floats]:
    """For each history, its number of users and their beliefs. `membership` groups labels."""
    rows = [(users, *history) for history, users in crowd if history != NO_HISTORY]
    table = np.array(rows, dtype=np.float64).reshape(-1, 1 + len(NO_HISTORY))
    users, shares, counts = table[:, 0], table[:, 1:2], table[:, 2:]
    return users, (1 - alpha) * counts @ membership / shares


@cache
def _membership(classes: Classes) -> Floats:
    rows = [[class_of(label, classes) == name for name in classes] for label in LABELS]
    return np.array(rows, dtype=np.float64)
