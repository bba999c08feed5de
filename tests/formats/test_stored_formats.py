"""What a release stored must open in every later one. Add cases here; never edit one."""

from pathlib import Path

import msgspec
import pytest

from models.cascade import CascadeView, Node
from models.detector import Reading
from models.judge import Judge
from models.storage import load_detector
from pipeline.errors import UserError
from pipeline.kafka.records import (
    CascadeChange,
    Known,
    Labelled,
    OpinionChange,
    Placed,
    Shared,
    partition_of,
    unseal,
)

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


def test_format_1_readings_open():
    stored = ["s", 1.5, 3, b"\0<", [1, 2], [3, 4], {"crowd": [5]}, [0.1, 0.2, 0.7], 9, 8]
    _, reading = open_record(["model", stored], tuple[str, Reading])
    assert (reading.target, reading.event_only, reading.known_sharers) == ([1, 2], [3, 4], 8)
    assert reading.source().vector.tolist() == [1]


def test_format_1_keys_keep_their_partitions():
    assert partition_of("123456789", 1024) == 0xCBF43926 % 1024


def test_a_format_1_model_gives_a_format_1_snapshot_the_same_verdict(host):
    detector = load_detector(Path(__file__).with_name("model-1"), host)
    views = [open_record(STORED_VIEW, CascadeView)]
    judge = Judge(detector)
    (judgement,) = judge.judge(judge.update(detector.read(views, detector.embed(views))))
    expected = {"non-rumor": 0.0198, "true": 0.0087, "false": 0.9691, "unverified": 0.0023}
    assert judgement.probabilities == pytest.approx(expected, abs=0.003)


def test_a_newer_record_is_refused_rather_than_misread():
    with pytest.raises(UserError, match="upgrade Rumorline"):
        open_record([], list[Node], version=2)
