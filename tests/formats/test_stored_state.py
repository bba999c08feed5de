"""Checkpoints, records and a feed's memory, in each format. Add cases here; never edit one."""

import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec

from models.cascade import Node
from models.ledger import ShareLedger
from pipeline.agents.cascades import CascadeAgent
from pipeline.agents.roots import RootAgent
from pipeline.backlog import Cause
from pipeline.feeds.memory import open_memory
from pipeline.kafka.outbox import Outbox, Stamp
from pipeline.kafka.records import (
    CascadeChange,
    Close,
    Closed,
    Labelled,
    Labels,
    Resend,
    RootBatch,
    Snapshot,
    unseal,
)
from pipeline.kafka.topology import ALL_TOPICS
from pipeline.scoring.shelf import Shelf
from pipeline.state.checkpoints import Manifest
from pipeline.state.database import Database


def stored(stage, version=2):
    database = Database(Path(":memory:"))
    database.spill((Path(__file__).with_name("state") / f"{stage}-{version}.sql").read_text())
    return database


def record(content, sequence=99, sender=0):
    return unseal(msgspec.msgpack.encode([2, 10.5, sequence, content, sender]))


def output(agent, *records):
    outbox = Outbox(dict.fromkeys(ALL_TOPICS, 1))
    for received in records:
        agent.receive(received, Cause(99, 0, 0), outbox)
    for patience, backlog in agent.backlogs.items():
        for key, cause in backlog.take_due(60).items():
            agent.flush(patience, key, cause, 99, outbox)
    return [msgspec.msgpack.decode(unseal(value).content) for *_, value in outbox.take(Stamp(0))]


def test_the_records_open():
    def opened(content, shape):
        return msgspec.msgpack.decode(record(content).content, type=shape)

    labels = {"type": 7, "labels": [[2, "s", None, [1.5, 4]]]}
    assert opened(labels, RootBatch) == Labels([Labelled("s", None, (1.5, 4))])
    assert opened({"type": 8, "holders": ["s"], "before": 1.5}, RootBatch) == Close(["s"], 1.5)
    assert opened([[5, "s"], [6]], list[CascadeChange]) == [Closed("s"), Resend()]
    manifest = {"offset": 1, "vacuumed": 2.5, "first": 3, "chunks": 4}
    assert opened(manifest, Manifest) == Manifest(1, 2.5, 3, 4)


def test_the_roots_know_their_orphans_authors_erasures_and_idle_times():
    agent = RootAgent(stored("roots"))
    late = [
        Node("missing", 0, "reply", parent="r"),
        Node("gone", 0, "source", "gone"),
        Node("new", 0, "reply", "s", author="eve"),
        Node("bo", 0, "forget"),
    ]
    (placed,) = output(agent, record(late))
    assert [(root, post, bool(node)) for _, root, post, node in placed] == [
        ("s", "missing", True),
        ("s", "orphan", True),
        ("s", "r", False),
    ]
    assert output(agent, record(Close(["t"], 10)), record(Close(["t"], 11))) == [
        [[1, "t", "t", None], [5, "t"]]
    ]


def test_the_cascades_keep_their_posts_histories_and_fences():
    agent = CascadeAgent(stored("cascades"))
    stale = record([[1, "s", "r", None]], sequence=0), record([[4, "s", "ann", [0] * 6]], 0, None)
    view, _ = output(agent, *stale, record([Resend()]))
    history = [2, 0, 0, 1, 0, 0]
    assert view[:3] == ["s", 0, 2]
    assert view[6:10] == [{0: "The bridge is closed", 1: "no"}, 2, [[history, 1]], history]


def test_the_opinions_and_the_publisher_keep_theirs():
    ledger = ShareLedger(stored("opinions"))
    assert (ledger.history("ann", "s"), ledger.sharers_of("s")) == (
        (2, 0, 0, 1, 0, 0),
        ["ann", "bo"],
    )
    assert not any(ledger.history("ann", "t"))
    shelf = Shelf(stored("publisher"))
    assert msgspec.msgpack.decode(shelf.get("s", "model")) == ["any layout"]
    assert not shelf.put("t", record(["model", []], sequence=7), now=0)


def test_a_crowd_of_format_3_opens_as_a_snapshot_as_a_reading_and_from_a_checkpoint():
    crowd, known = {"ann": [2, 0, 0, 1, 0, 0]}, {"ann": (2, 0, 0, 1, 0, 0)}
    snapshot, reading = (
        unseal(msgspec.msgpack.encode([3, 10.5, 99, content, None]))
        for content in (crowd, ["", crowd])
    )
    assert msgspec.msgpack.decode(snapshot.content, type=Snapshot) == known
    shelf = Shelf(stored("publisher"))
    assert (shelf.crowd_of("s"), shelf.put("s", reading, now=0)) == (None, "crowd")
    assert shelf.crowd_of("s") == Shelf(stored("publisher", 3)).crowd_of("s") == known


def test_the_roots_of_format_4_know_which_live_cascades_lapse():
    lapse = record({"type": 9, "before": 11})
    assert output(RootAgent(stored("roots", 4)), lapse) == [[[1, "s", "s", None], [5, "s"]]]
    post = record([["s", 0, "source", "s", "", "", "", True, 5]]).content
    assert msgspec.msgpack.decode(post, type=RootBatch) == [
        Node("s", 0, "source", "s", live=True, min_posts=5)
    ]


def test_a_feeds_memory_of_format_1_opens(tmp_path):
    with closing(sqlite3.connect(tmp_path / "feed")) as sql:
        sql.executescript((Path(__file__).with_name("state") / "feed-1.sql").read_text())
    with open_memory(tmp_path / "feed") as memory:
        assert (memory.cursor, memory.follows("s"), memory.follows("t")) == (20.5, True, False)
