"""Accuracy, F1 and calibration, with intervals from resampling events."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from models.classes import Classes
from models.opinions import Floats
from models.splits import numbered
from models.tree import Positions

RESAMPLES = 2000
BINS = 10


@dataclass(frozen=True)
class Predictions:
    """One row for each test cascade of each seed."""

    probabilities: Floats
    truth: Positions
    events: Positions
    seeds: Positions

    def where(self, kept: Sequence[bool]) -> Predictions:
        return Predictions(*(column[np.array(kept, bool)] for column in vars(self).values()))

    @staticmethod
    def joined(tables: Sequence[Predictions]) -> Predictions:
        columns = zip(*(vars(table).values() for table in tables), strict=True)
        return Predictions(*map(np.concatenate, columns))

    @property
    def right(self) -> Floats:
        return np.asarray(self.probabilities.argmax(axis=1) == self.truth, float)


class Row(NamedTuple):
    """What a model said of a test cascade."""

    root: str
    seed: int
    probabilities: dict[str, float]
    confident: bool = False
    new_author: bool = False


def tabulate(
    rows: Sequence[Row], truth: Mapping[str, str], events: Mapping[str, str], classes: Classes
) -> Predictions:
    return Predictions(
        np.array([[row.probabilities.get(name, 0) for name in classes] for row in rows]),
        np.array([classes.index(truth[row.root]) for row in rows]),
        numbered(events[row.root] for row in rows),
        np.array([row.seed for row in rows]),
    )


class Estimate(Struct, frozen=True):
    """A value and its 95% interval."""

    value: float
    low: float
    high: float


class ClassScores(Struct, frozen=True):
    precision: Estimate
    recall: Estimate
    f1: Estimate
    cascades: int


class Bin(Struct, frozen=True):
    probability: float
    accuracy: float
    share: float


class Scores(Struct, frozen=True):
    cascades: int
    events: int
    accuracy: Estimate
    macro_f1: Estimate
    calibration_error: Estimate
    classes: dict[str, ClassScores]
    accuracy_by_seed: list[float]
    confusion: list[list[float]]
    """Cascades per seed, by true class and then by predicted class."""
    reliability: list[Bin]


def score(predictions: Predictions, classes: Classes) -> Scores:
    """Seeds are pooled. An event is resampled whole: its cascades are right or wrong together."""
    _, events = np.unique(predictions.events, return_inverse=True)
    _, seeds = np.unique(predictions.seeds, return_inverse=True)
    size, runs, right = int(events.max()) + 1, int(seeds.max()) + 1, predictions.right
    # The first draw is the test set itself.
    draws = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), RESAMPLES + 1)
    draws[0] = 1

    def resampled(cells: tuple[Positions, ...], shape: tuple[int, ...], values: Floats) -> Floats:
        table = np.zeros((size, *shape))
        np.add.at(table, (events, *cells), values)
        return np.asarray(np.tensordot(draws, table, 1) / runs)

    cells = predictions.truth, predictions.probabilities.argmax(axis=1)
    confusion = resampled(cells, (len(classes),) * 2, np.ones(len(right)))
    hits, actual, claimed = np.einsum("rcc->rc", confusion), confusion.sum(2), confusion.sum(1)
    totals = actual.sum(axis=1)
    f1 = _ratio(2 * hits, actual + claimed)
    # A class that a resample happens to lack does not count as a failure.
    has_class = actual > 0
    macro_f1 = np.average(f1, axis=1, weights=has_class)

    top = predictions.probabilities.max(axis=1)
    bins = np.minimum(top * BINS, BINS - 1).astype(int)
    gaps = np.abs(resampled((seeds, bins), (runs, BINS), top - right)).sum(axis=(1, 2))
    return Scores(
        cascades=round(totals[0]),
        events=size,
        accuracy=estimate(hits.sum(axis=1) / totals),
        macro_f1=estimate(macro_f1),
        calibration_error=estimate(gaps / totals),
        classes={
            name: ClassScores(
                precision=estimate(_ratio(hits, claimed)[:, column], has_class[:, column]),
                recall=estimate(_ratio(hits, actual)[:, column], has_class[:, column]),
                f1=estimate(f1[:, column], has_class[:, column]),
                cascades=round(actual[0, column]),
            )
            for column, name in enumerate(classes)
        },
        accuracy_by_seed=(np.bincount(seeds, right) / np.bincount(seeds)).tolist(),
        confusion=confusion[0].tolist(),
        reliability=[
            Bin(float(top[rows].mean()), float(right[rows].mean()), float(rows.mean()))
            for rows in (bins == number for number in np.unique(bins))
        ],
    )


def _ratio(part: Floats, whole: Floats) -> Floats:
    return part / np.maximum(whole, 1e-12)


def estimate(draws: Floats, counts: NDArray[np.bool_] | None = None) -> Estimate:
    """The first draw, and the interval of those that count."""
    spread = draws[counts] if counts is not None and counts.any() else draws
    return Estimate(float(draws[0]), *np.percentile(spread, [2.5, 97.5]).tolist())
