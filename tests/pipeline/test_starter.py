import pytest
from safetensors.numpy import load

from models.settings import MULTILINGUAL_ENCODER
from models.text.files import EncoderFiles
from models.text.languages import covered_by, language_of
from pipeline import starter
from pipeline.api import Scorer
from pipeline.errors import UserError
from pipeline.settings import Settings
from pipeline.store import ModelStore
from topics.codec import MessageError


@pytest.fixture(scope="module")
def scorer(tmp_path_factory):
    return Scorer(home=tmp_path_factory.mktemp("empty"))


@pytest.fixture(scope="module")
def own_scorer(trained_home):
    return Scorer(home=trained_home)


@pytest.mark.parametrize(("encoder", "version"), starter.BY_ENCODER.items())
def test_a_starter_is_small_holds_only_weights_and_is_never_current(encoder, version, tmp_path):
    store = ModelStore(Settings(home=tmp_path, encoder=encoder))
    card, weights = store.open(store.served())
    assert (card.version, card.settings.encoder.name) == (version, encoder)
    assert len(weights) < 5_000_000
    assert all(array.dtype.kind == "f" or not array.size for array in load(weights).values())
    assert (store.history(), store.versions()) == ([], [])


def test_a_model_of_the_users_own_or_a_setting_sets_the_starter_aside(trained_home, tmp_path):
    store = ModelStore(Settings(home=trained_home))
    assert store.served() == store.current()
    assert store.is_superseded(starter.STARTER)
    with pytest.raises(UserError, match="rumorline train"):
        ModelStore(Settings(home=tmp_path, starter=False)).served()


@pytest.mark.parametrize(
    ("source", "reply", "is_confident"),
    [
        ("Police say the bridge has collapsed #Vantry", "¿De verdad se ha caído el puente?", True),
        ("La policía dice que el puente se ha derrumbado", "Is that really true?", False),
        ("警察によると橋が崩落した", "Is that really true?", False),
        ("https://example.org 😮", "¿De verdad se ha caído el puente?", False),
        ("", "", True),
    ],
)
def test_neither_the_starter_nor_a_language_that_the_encoder_lacks_is_confident(
    scorer, own_scorer, monkeypatch, source, reply, is_confident
):
    monkeypatch.setattr("models.confidence.PROBABILITY_TO_GAIN", 0)
    posts = [{"id": "s", "kind": "source", "time": 0, "text": source}]
    posts += [{"id": n, "kind": "reply", "root": "s", "time": n, "text": reply} for n in range(5)]
    assert own_scorer.score(posts)[0].confident == is_confident
    assert [(v.model, v.confident) for v in scorer.score(posts)] == [(starter.STARTER, False)]


def test_an_encoder_covers_the_languages_on_its_card(tmp_path):
    assert {"de", "ja", "pt", "zh"} < covered_by(EncoderFiles(MULTILINGUAL_ENCODER, tmp_path))
    (folder := tmp_path / "own").mkdir()
    assert covered_by(EncoderFiles(str(folder), tmp_path)) == {"en"}
    (folder / "README.md").write_text("---\nlanguage: pt-BR\n---\n")
    assert covered_by(EncoderFiles(str(folder), tmp_path)) == {"pt"}
    assert language_of("@ann 12:30 https://example.org") is None


def test_the_python_api_checks_its_posts_and_uses_labels(scorer):
    posts = [{"id": root, "kind": "source", "time": 0, "author": "ann"} for root in "st"]
    assert [v.evidence.known_sharers for v in scorer.score(posts, {"s": "False"})] == [0, 1]
    assert scorer.score([]) == []
    with pytest.raises(MessageError, match=r"posts\[2\].*`time`"):
        scorer.score([*posts, {"id": "u", "kind": "source"}])
