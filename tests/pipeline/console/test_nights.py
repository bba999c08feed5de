from models.card import CARD
from pipeline.console.api.answers import Model
from pipeline.console.nights import list_models
from pipeline.settings import Settings
from pipeline.starter import STARTER
from pipeline.store import ModelStore


def test_a_model_that_serves_and_is_not_in_the_store_is_listed(tmp_path):
    store = ModelStore(Settings(home=tmp_path))
    assert list_models(store, None) == []
    for version, origin in ((STARTER, "built in"), ("unknown", "elsewhere")):
        assert list_models(store, version) == [Model(version, False, True, origin)]


def test_a_damaged_model_is_listed_with_its_problem(tmp_path):
    store = ModelStore(Settings(home=tmp_path))
    store.add("broken", {CARD: b"{", "report.json": b"[]"})
    (model,) = list_models(store, None)
    assert "damaged" in model.problem
    assert model.night is None
