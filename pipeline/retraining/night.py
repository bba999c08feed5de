"""What the report beside a model says, in brief. The type that writes it needs torch."""

from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from pipeline.store import ModelStore


class Score(Struct):
    """A value and its 95% interval."""

    value: float
    low: float
    high: float


class Night(Struct):
    """From the report of the `retrain` that made a model."""

    promoted: bool
    reason: str
    cascades: int
    accuracy: Annotated[Score, Meta(description="On the latest events.")]
    prior: Annotated[Score, Meta(description="The accuracy of always giving the largest class.")]


class _Decision(Struct):
    passed: bool
    reason: str


class _Scores(Struct):
    cascades: int
    accuracy: Score


class _Report(Struct):
    decision: _Decision
    scores: dict[str, dict[str, _Scores]]


def read_night(store: ModelStore, version: str) -> Night | None:
    """Only `retrain` leaves a report."""
    with suppress(FileNotFoundError, msgspec.DecodeError, KeyError):
        report = msgspec.json.decode((store.folder / version).read("report.json"), type=_Report)
        decision, latest = report.decision, report.scores["latest"]
        own, prior = latest["candidate"], latest["prior"]
        return Night(decision.passed, decision.reason, own.cascades, own.accuracy, prior.accuracy)
    return None
