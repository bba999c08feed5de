from dataclasses import replace

import numpy as np
import pytest
import torch
from msgspec.structs import replace as replace_fields

from models.card import CARD, WEIGHTS, ModelCard, decode_card
from models.classes import TWO_CLASSES
from models.corpus import Corpus, assemble
from models.errors import ModelError
from models.settings import ModelSettings
from models.storage import files_of, load_detector
from models.training import train_detector
from tests.models.trained import KNOWN, SAMPLE, SETTINGS, UNSEEN, judgements


@pytest.fixture
def stored(detector):
    return files_of(detector, ModelCard("v1", detector.classes, SETTINGS, ["sample"]))


def load(files, host):
    return load_detector(decode_card(files[CARD], "v1"), files[WEIGHTS], host)


def probabilities(detector):
    return np.array([list(found.probabilities.values()) for found in judgements(detector).values()])


def test_it_learns_to_judge_unseen_events(detector):
    found = judgements(detector)
    assert np.mean([found[root].label == SAMPLE.latest_labels[root] for root in UNSEEN]) > 0.6


def test_without_any_history_it_is_less_sure(detector):
    def sureness(labels):
        found = judgements(detector, labels)
        return np.mean([max(found[root].probabilities.values()) for root in UNSEEN])

    assert sureness({}) < sureness(KNOWN)


def test_a_lone_source_is_never_confident_though_grown_cascades_are(detector):
    assert any(found.confident for found in judgements(detector).values())
    lone = assemble(cascade.source for cascade in SAMPLE.cascades.values())
    assert not any(found.confident for found in judgements(detector, cascades=lone).values())


def test_a_cascade_does_not_echo_its_own_label(detector):
    unlabelled, reached = judgements(detector), 0
    for root in sorted(UNSEEN)[::6]:
        labelled = judgements(detector, KNOWN | {root: "true"})
        assert labelled[root].reading == unlabelled[root].reading
        assert labelled[root].probabilities == pytest.approx(unlabelled[root].probabilities, 1e-9)
        story = [found for found in labelled.values() if found.event == labelled[root].event]
        reached += any(found.reading != unlabelled[found.reading.id].reading for found in story)
    # The label does reach related cascades, which in turn count towards this one.
    assert reached


def test_two_class_labels_give_a_two_class_model(train):
    labels = {root: name if name == "non-rumor" else "rumor" for root, name in KNOWN.items()}
    found = judgements(train(labels), labels)
    assert {tuple(judgement.probabilities) for judgement in found.values()} == {TWO_CLASSES}
    assert np.mean([found[root].label == name for root, name in labels.items()]) > 0.8


def test_a_class_without_training_items_is_never_the_label(train):
    labels = {root: name for root, name in KNOWN.items() if name in ("true", "false")}
    assert {found.label for found in judgements(train(labels), labels).values()} == {
        "true",
        "false",
    }


def test_one_event_per_class_does_not_turn_fade_upside_down(encoder, host):
    cascades = assemble(replace_fields(c.source, author="") for c in SAMPLE.cascades.values())
    labels = SAMPLE.latest_labels
    detector = train_detector(Corpus(cascades, labels, labels), ModelSettings(), encoder, host)
    found = judgements(detector, {}, cascades)
    assert np.mean([found[root].label == label for root, label in labels.items()]) > 0.5


def test_one_class_or_too_few_events_give_a_clear_message(train):
    with pytest.raises(ModelError, match="only `true`"):
        train(dict.fromkeys(KNOWN, "true"))
    with pytest.raises(ModelError, match="too few labels"):
        train({root: KNOWN[root] for root in ("synthetic-0-0", "synthetic-1-0")})


def test_training_through_dgl_gives_the_same_model(train, detector, host):
    pytest.importorskip("dgl", reason="needs `make dgl`")
    through_dgl = train(KNOWN, replace(host, backend="dgl"))
    assert probabilities(through_dgl) == pytest.approx(probabilities(detector), abs=0.02)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_trains_and_serves_as_the_cpu_does(train, detector, stored, host):
    cuda = replace(host, device=torch.device("cuda"))
    for other in (load(stored, cuda), train(KNOWN, cuda)):
        same = probabilities(other).argmax(axis=1) == probabilities(detector).argmax(axis=1)
        assert same.mean() > 0.9


def test_a_stored_model_judges_the_same_and_holds_no_user(detector, stored, host):
    assert probabilities(load(stored, host)) == pytest.approx(probabilities(detector))
    assert stored.keys() == {"model.json", "weights.safetensors"}
    assert not any(b"synthetic-user" in content for content in stored.values())


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        (WEIGHTS, "junk", "damaged"),
        ("model.json", "{", "damaged"),
        ("model.json", '{"format": 3}', "upgrade"),
        ("model.json", '{"format": 1}', "train it again"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(stored, host, name, content, reason):
    with pytest.raises(ModelError, match=reason):
        load(stored | {name: content.encode()}, host)
