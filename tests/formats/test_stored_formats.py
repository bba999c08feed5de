"""What a release stored must open in every later one. Add cases here; never edit one."""

from datetime import UTC, datetime
from pathlib import Path

import msgspec
import pytest

from models.cascade import CascadeView, Node
from models.judge import judge_all
from models.storage import load_detector
from models.tables import IN_MEMORY
from pipeline.archive.window import read_catalogue
from pipeline.backlog import Cause
from pipeline.errors import UserError
from pipeline.kafka.records import (
    FORMAT,
    CascadeChange,
    Known,
    Labelled,
    OpinionChange,
    Placed,
    Shared,
    partition_of,
    unseal,
)
from pipeline.retraining.status import read_status
from pipeline.scoring.board import Board
from pipeline.settings import Settings
from pipeline.storage import open_storage
from pipeline.store import ModelStore
from topics.messages import Label

STORED = Settings(home=Path(__file__).with_name("home"))
HISTORY = (2, 0, 0, 1, 0, 0)
NODE = Node(id="r", time=1.5, kind="reply", root="s", parent="p", author="ann", text="no")
STORED_NODE = ["r", 1.5, "reply", "s", "p", "ann", "no"]
TEXTS = {0: "The bridge is closed", 1: "This is a hoax"}
STORED_VIEW = [
    "s",
    0,
    3,
    [0, 0, 1],
    [0, 60, 600],
    [False, False, True],
    TEXTS,
    3,
    [[HISTORY, 1]],
    HISTORY,
]


def open_record(content, shape, version=1):
    envelope = unseal(msgspec.msgpack.encode([version, 10.5, 7, content]))
    assert (envelope.arrived, envelope.sequence) == (10.5, 7)
    return msgspec.msgpack.decode(envelope.content, type=shape)


def test_format_1_agent_batches_open():
    assert open_record([STORED_NODE], list[Node]) == [NODE]
    stored = [[1, "s", "r", STORED_NODE], [2, "s", "false", [1.5, 4]], [4, "s", "ann", HISTORY]]
    assert open_record(stored, list[CascadeChange]) == [
        Placed(root="s", id="r", node=NODE),
        Labelled(root="s", label="false", rank=(1.5, 4)),
        Known(root="s", user="ann", history=HISTORY),
    ]
    shared = Shared(root="s", sharers=["ann"], former_sharers=["bo"])
    assert open_record([[3, "s", ["ann"], ["bo"]]], list[OpinionChange]) == [shared]


def test_format_1_keys_keep_their_partitions():
    assert partition_of("123456789", 1024) == 0xCBF43926 % 1024


@pytest.fixture(scope="module")
def model_2(host):
    store = ModelStore(STORED)
    return load_detector(*store.open(store.current()), host)


@pytest.mark.parametrize(
    ("view", "others"),
    [
        (STORED_VIEW, [0.000281, 0.000206, 0.000140]),
        (
            [*STORED_VIEW, ["ann", "bo", "cy"], {"ann": HISTORY}, {1: "r"}],
            [0.000501, 0.000416, 0.000336],
        ),
    ],
)
def test_a_format_2_model_gives_a_format_1_snapshot_the_same_verdict(model_2, view, others):
    (judgement,) = judge_all(model_2, model_2.read_all([open_record(view, CascadeView)]))
    assert judgement.probabilities.pop("false") > 0.99
    assert list(judgement.probabilities.values()) == pytest.approx(others, rel=0.15)


def test_a_format_2_models_readings_open_and_those_of_other_models_are_passed_over(model_2):
    profile = [60, [0] * 14, "ann", ["ann"], 1, False, {"ann": HISTORY}, [0, 0, 0.45, 0]]
    logits, replies = [[0, 0, 1, 0]] * 4, {"r": [[0, 0, 1, 0]] * 2}
    reading = ["s", 1.5, 3, bytes(768), *logits, replies, profile, [0.1, 0.2, 0.7], 9, 8]
    board = Board(model_2, "this", IN_MEMORY, {})
    for root, content in (("s", ["this", reading]), ("t", ["other", ["t", "any layout"]])):
        record = unseal(msgspec.msgpack.encode([1, 10.5, 7, content]))
        board.add([(root, record)], Cause(0, 0, 0), is_new=True)
    (judgement,), _, _ = board.take(now=60)
    assert (judgement.label, judgement.reading.known_sharers) == ("false", 8)
    assert (list(judgement.sharers), list(judgement.replies)) == (["ann"], ["r"])


def test_a_format_1_archive_opens():
    catalogue = read_catalogue(open_storage(STORED) / "archive")
    time = datetime.fromtimestamp(2, UTC)
    assert catalogue.labels == [Label("s", "false", time, "desk", "an old photo", "bridge")]
    assert catalogue.window(STORED).cascades["s"].nodes["r"] == NODE


def test_a_format_1_status_opens():
    status = read_status(open_storage(STORED))
    assert (status.outcome, status.succeeded, status.seconds) == ("promoted", 10.5, 3)
    assert (status.accuracy, status.drift) == ({"latest": {"candidate": 0.75}}, {"size": 0.1})


def test_a_newer_record_is_refused_rather_than_misread():
    with pytest.raises(UserError, match="upgrade Rumorline"):
        open_record([], list[Node], version=FORMAT + 1)
