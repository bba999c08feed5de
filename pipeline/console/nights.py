"""The stored models, with what each night's report says of them."""

from models.errors import ModelError
from pipeline.console.api.answers import Model, Origin
from pipeline.retraining.night import read_night
from pipeline.starter import is_starter
from pipeline.store import ModelStore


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


def _read_files(model: Model, store: ModelStore) -> None:
    version = model.version
    try:
        model.trained_on = store.card(version).trained_on
    except ModelError as error:
        model.problem = str(error)
    model.night = read_night(store, version)
