"""The agents' logic, wired together in memory. The same runs on Kafka in ../stream."""

from collections import Counter, defaultdict
from pathlib import Path
from random import Random
from unittest.mock import patch

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from models.cascade import CascadeView, Node
from models.corpus import assemble, views_with_opinions
from models.opinions import NO_HISTORY
from pipeline.agents.cascades import CascadeAgent
from pipeline.agents.opinions import OpinionAgent
from pipeline.agents.roots import RootAgent
from pipeline.backlog import Backlog, Cause
from pipeline.kafka.outbox import BATCH_BYTES, Outbox, Stamp
from pipeline.kafka.records import Labelled, Labels, Snapshot, seal, unseal
from pipeline.kafka.topology import CASCADE_INPUT, OPINION_INPUT, READINGS, ROOT_INPUT, SNAPSHOTS
from pipeline.pace import FOR_POSTS
from pipeline.state.database import Database
from tests.strategies import label_changes, node_lists
from topics.catalog import DEAD_LETTERS

SIZES = {
    ROOT_INPUT: 1,
    CASCADE_INPUT: 2,
    OPINION_INPUT: 3,
    SNAPSHOTS: 1,
    READINGS: 1,
    DEAD_LETTERS: 1,
}
KINDS = {kind.stage.inputs[0]: kind for kind in (RootAgent, CascadeAgent, OpinionAgent)}
FOREVER = float("inf")


class Worker:
    def __init__(self, topic, number):
        self.place = topic.name, number
        self.database = Database(Path(":memory:"))
        self.agent = KINDS[topic](self.database)
        self.position = 0


class Network:
    def __init__(self):
        self.outbox = Outbox(SIZES)
        self.logs = defaultdict(list)
        self.workers = self.hire()
        self.snapshots = []
        self.clock = 0

    def hire(self):
        return [Worker(topic, number) for topic in KINDS for number in range(SIZES[topic])]

    def send(self, item):
        content = Labels([item]) if isinstance(item, Labelled) else [item]
        self.logs[ROOT_INPUT.name, 0].append((self.clock, seal(content, 0)))

    def route(self, stamp):
        for topic, partition, key, value in self.outbox.take(stamp):
            if topic in (SNAPSHOTS.name, READINGS.name):
                record = unseal(value)
                is_view = topic == SNAPSHOTS.name
                view = msgspec.msgpack.decode(record.content, type=Snapshot) if is_view else None
                self.snapshots.append((record.sequence, key.decode(), view))
            else:
                self.logs[topic, partition].append((self.clock, value))

    def step(self, worker):
        written, value = self.logs[worker.place][worker.position]
        worker.agent.receive(unseal(value), Cause(worker.position, 0, 0, written), self.outbox)
        self.route(
            Stamp(0, worker.position, worker.place[1] if worker.agent.is_repeatable else None)
        )
        worker.position += 1

    def flush(self, worker, now, *patiences):
        for patience in patiences or worker.agent.backlogs:
            for key, cause in worker.agent.backlogs[patience].take_due(now).items():
                worker.agent.flush(patience, key, cause, worker.position - 1, self.outbox)
        self.route(Stamp(0, worker.position - 1))

    def busy(self, workers):
        return [worker for worker in workers if worker.position < len(self.logs[worker.place])]

    def stir(self, workers, chance):
        while (busy := self.busy(workers)) and chance.random() < 0.8:
            self.step(worker := chance.choice(busy))
            self.flush(
                worker, chance.choice([-1, 0, FOREVER]), chance.choice([*worker.agent.backlogs])
            )
            if chance.random() < 0.3:
                worker.database.spill()

    def drain(self, now=FOREVER):
        while True:
            for worker in self.workers:
                self.flush(worker, now)
            if not (busy := self.busy(self.workers)):
                return
            self.step(busy[0])

    def expire(self, before, ask=RootAgent.expire):
        ask(self.workers[0].agent, before, self.outbox)
        self.route(Stamp(0))

    def views(self):
        """The newest of each with any later crowd, as the publisher keeps them."""
        newest = {}
        for _, root, snapshot in sorted(self.snapshots, key=lambda found: found[0]):
            if not isinstance(snapshot, dict):
                newest[root] = snapshot
            elif view := newest.get(root):
                crowd = sorted(Counter(snapshot.values()).items())
                author = snapshot.get(view.authors[0], NO_HISTORY)
                newest[root] = replace(view, known=snapshot, crowd=crowd, author=author)
        return [view for _, view in sorted(newest.items()) if view]

    def stored(self):
        """The number of rows in each table that has any."""
        counts = {}
        for worker in self.workers:
            worker.database.spill()
            run = worker.database.sql.execute
            for (name,) in run("SELECT name FROM sqlite_master").fetchall():
                counts[name] = (
                    counts.get(name, 0) + run(f"SELECT count(*) FROM {name}").fetchone()[0]
                )
        return {name: count for name, count in counts.items() if count}


@settings(max_examples=400)
@given(node_lists, label_changes, st.integers().map(Random), st.sampled_from([1, 1000]))
def test_any_interleaving_with_any_stale_worker_drains_to_the_batch_result(
    nodes, labels, chance, exact
):
    network = Network()
    nodes = [replace(node, min_posts=chance.choice([1, 1, 3])) for node in nodes]
    stale = network.hire()
    inputs = [*nodes, *nodes[::3], *(Labelled(*label, (n, n)) for n, label in enumerate(labels))]
    chance.shuffle(inputs)
    with (
        patch("models.ledger.EXACT_SHARES", exact),
        patch("pipeline.agents.opinions.EXACT_SHARES", exact),
    ):
        for item in inputs:
            network.send(item)
            network.stir(network.workers + chance.sample(stale, 1), chance)
        network.drain()
        # They come back late, say some outdated things, and die.
        for _ in range(3):
            network.stir(stale, chance)
        network.drain()
        latest = {root: label for root, label in dict(labels).items() if label}
        cascades = assemble(nodes)
        views = views_with_opinions(cascades, latest)
        assert network.views() == [view for view in views if cascades[view.id].is_scored]


@settings(max_examples=100)
@given(node_lists, label_changes, st.sampled_from([2, 10_000]))
def test_closing_everything_leaves_only_what_was_erased(nodes, labels, limit):
    network = Network()
    for item in [
        *{node.id: node for node in nodes}.values(),
        *(Labelled(*x, (0, 0)) for x in labels),
    ]:
        network.send(item)
    network.drain()
    with patch("pipeline.agents.roots.POSTS_PER_CLOSE", limit):
        network.expire(before=1)
        network.drain()
    assert network.views() == []
    assert network.stored().keys() <= {"deleted", "forgotten", "sequences"}


@settings(max_examples=100)
@given(node_lists, st.sampled_from([1, 500]))
def test_live_posts_lapse_and_leave_only_what_was_erased(nodes, limit):
    network = Network()
    for node in {node.id: node for node in nodes}.values():
        network.send(replace(node, live=True))
    network.drain()
    with patch("pipeline.agents.roots.HOLDERS_PER_CLOSE", limit):
        network.expire(1, RootAgent.lapse)
        network.drain()
    assert network.views() == []
    assert network.stored().keys() <= {"deleted", "forgotten", "sequences", "lapse_counts"}


def test_a_live_cascade_stays_while_it_is_answered_and_once_it_has_a_label():
    network = Network()
    for root in ("idle", "answered", "labelled", "replayed"):
        network.send(Node(root, 0, "source", root, live=root != "replayed"))
    network.send(Node("on replayed", 0, "reply", "replayed", live=True))
    network.send(Labelled("labelled", "false", (0, 0)))
    network.clock = 2
    network.send(Node("late", 0, "reply", parent="answered"))
    for before, left in ((1, ["answered"]), (3, [])):
        network.drain()
        network.expire(before, RootAgent.lapse)
        network.drain()
        assert [view.id for view in network.views()] == [*left, "labelled", "replayed"]


def test_a_cascade_that_stays_below_its_minimum_sends_nothing_even_when_it_closes():
    network = Network()
    network.send(Node("s", 0, "source", "s", live=True, min_posts=3))
    network.send(Node("r", 0, "reply", "s", live=True))
    network.drain()
    network.expire(1, RootAgent.lapse)
    network.drain()
    assert network.snapshots == []
    assert "posts" not in network.stored()


@pytest.mark.parametrize(("live", "sizes"), [(False, [2, 3]), (True, [2])])
def test_a_live_cascade_is_scored_promptly_once_and_revised_at_leisure(live, sizes):
    network = Network()
    network.send(Node("s", 0, "source", "s", live=live, min_posts=2))
    for reply in "ab":
        network.send(Node(reply, 0, "reply", "s", live=live))
        while busy := network.busy(network.workers):
            network.step(busy[0])
            network.flush(busy[0], FOREVER, FOR_POSTS)
    assert [view.posts for *_, view in network.snapshots] == sizes
    network.drain()
    assert [view.posts for view in network.views()] == [3]


def test_a_post_that_comes_while_its_cascade_is_being_closed_keeps_it_open():
    network = Network()
    for root in ("idle", "woken"):
        network.send(Node(root, 0, "source", root))
    network.drain()
    network.clock = 2
    network.send(Node("late", 0, "reply", parent="woken"))
    network.expire(before=1)
    network.drain()
    assert [(view.id, view.posts) for view in network.views()] == [("woken", 2)]


def test_a_cascade_is_scored_at_once_then_in_linear_work_and_after_its_last_change():
    network = Network()
    network.send(Node("s", 0, "source", "s"))
    network.drain(now=0)
    assert network.views()[0].posts == 1
    for number in range(1000):
        network.send(Node(f"r{number}", number, "reply", "s"))
        network.drain(now=0)
    assert 5 < len(network.snapshots) < 15
    assert sum(view.posts for *_, view in network.snapshots) < 2 * 1001
    network.drain()
    assert network.views()[0].posts == 1001


@pytest.mark.parametrize(("view_limit", "sent"), [(2, dict), (1, CascadeView)])
def test_a_label_elsewhere_sends_only_the_crowd_of_a_cascade_that_is_all_in_view(view_limit, sent):
    network = Network()
    for root in ("s", "t"):
        network.send(Node(root, 0, "source", root, author="ann"))
    network.send(Node("r", 1, "reply", "s", author="bo"))
    with patch("models.cascade.MAX_VIEW_POSTS", view_limit):
        network.drain()
        network.snapshots.clear()
        network.send(Labelled("t", "false", (0, 0)))
        network.drain()
    assert [(root, type(snapshot)) for _, root, snapshot in network.snapshots] == [("s", sent)]


def test_the_backlog_holds_back_the_offset_of_its_oldest_unfinished_key():
    backlog = Backlog()
    backlog.add("large", 1, 1000, Cause(5, 0, 0))
    backlog.add("new", 1, 1, Cause(6, 0, 0))
    backlog.add("large", 1, 1000, Cause(7, 0, 0))
    assert (list(backlog.take_due(0)), backlog.oldest_offset) == (["new"], 5)
    assert (list(backlog.take_due(1)), backlog.oldest_offset) == (["large"], None)


def test_a_large_batch_is_split_in_order():
    outbox, items = Outbox(SIZES), [str(number) * 1000 for number in range(2000)]
    outbox.batch(ROOT_INPUT, 0).extend(items)
    values = [value for *_, value in outbox.take(Stamp(0))]
    assert max(map(len, values)) <= BATCH_BYTES
    assert [item for v in values for item in msgspec.msgpack.decode(unseal(v).content)] == items
