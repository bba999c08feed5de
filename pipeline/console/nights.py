"""The stored models, with what each night's report says of them."""

from contextlib import suppress

import msgspec
from msgspec import Struct

from models.errors import ModelError
from pipeline import starter
from pipeline.console.api.answers import Model, Night, Origin, Score
from pipeline.store import ModelStore


class _Decision(Struct):
    passed: bool
    reason: str


class _Scores(Struct):
    cascades: int
    accuracy: Score


class _Report(Struct):
    """The part of `report.json` that is shown. The type that writes it needs torch."""

    decision: _Decision
    scores: dict[str, dict[str, _Scores]]


def list_models(store: ModelStore, serving: str | None) -> list[Model]:
    """`serving` made the newest verdict, and need not be in the store."""
    versions, current = store.versions(), store.current()
    models = [
        Model(version, version == current, version == serving, "store") for version in versions
    ]
    for model in models:
        _read_files(model, store)
    if serving and serving not in versions:
        origin: Origin = "built in" if is_starter(serving) else "elsewhere"
        models.insert(0, Model(serving, current=False, serving=True, origin=origin))
    return models


def is_starter(version: str | None) -> bool:
    return version in starter.BY_ENCODER.values()


def _read_files(model: Model, store: ModelStore) -> None:
    version = model.version
    try:
        model.trained_on = store.card(version).trained_on
    except ModelError as error:
        model.problem = str(error)
    # Only `retrain` leaves a report.
    with suppress(FileNotFoundError, msgspec.DecodeError, KeyError):
        report = msgspec.json.decode((store.folder / version).read("report.json"), type=_Report)
        decision, latest = report.decision, report.scores["latest"]
        own, prior = latest["candidate"], latest["prior"]
        model.night = Night(
            decision.passed, decision.reason, own.cascades, own.accuracy, prior.accuracy
        )
