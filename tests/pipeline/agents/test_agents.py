"""The agents' logic, wired together in memory. The same runs on Kafka in ../stream."""

from collections import defaultdict, deque
from random import Random

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from models.cascade import CascadeView, Node
from models.corpus import assemble, views_with_opinions
from pipeline.agents.cascades import CascadeAgent
from pipeline.agents.opinions import OpinionAgent
from pipeline.agents.roots import RootAgent
from pipeline.backlog import Backlog, Cause
from pipeline.kafka.outbox import BATCH_BYTES, Outbox
from pipeline.kafka.records import Labelled, unseal
from pipeline.kafka.topology import CASCADE_INPUT, OPINION_INPUT, ROOT_INPUT, SNAPSHOTS
from tests.strategies import label_changes, node_lists

SIZES = {ROOT_INPUT: 1, CASCADE_INPUT: 2, OPINION_INPUT: 3, SNAPSHOTS: 1}
KINDS = {kind.stage.inputs[0].name: kind for kind in (RootAgent, CascadeAgent, OpinionAgent)}
FOREVER = float("inf")


class Network:
    def __init__(self):
        self.outbox = Outbox(SIZES)
        self.queues = defaultdict(deque)
        self.agents = {}
        self.snapshots = []
        self.offset = 0

    def post(self, node):
        self.outbox.batch(ROOT_INPUT, 0).append(node)
        self.route()

    def route(self):
        for topic, partition, key, value in self.outbox.take(0):
            if topic == SNAPSHOTS.name:
                view = msgspec.msgpack.decode(unseal(value).content, type=CascadeView | None)
                self.snapshots.append((key.decode(), view))
            else:
                self.queues[topic, partition].append(value)

    def step(self, place):
        agent = self.agents.setdefault(place, KINDS[place[0]]())
        self.offset += 1
        agent.apply(
            unseal(self.queues[place].popleft()).content, Cause(self.offset, 0, 0), self.outbox
        )
        self.route()

    def flush(self, now):
        for agent in self.agents.values():
            agent.flush(agent.backlog.take_due(now), self.outbox)
        self.route()

    def busy(self):
        return [place for place, queue in self.queues.items() if queue]

    def drain(self, now=FOREVER):
        self.flush(now)
        while busy := self.busy():
            self.step(busy[0])
            self.flush(now)

    def views(self):
        return [view for _, view in sorted(dict(self.snapshots).items()) if view]


@settings(max_examples=300)
@given(node_lists, label_changes, st.integers().map(Random))
def test_any_interleaving_drains_to_the_batch_result(nodes, labels, chance):
    network = Network()
    inputs = [*nodes, *nodes[::3], *(Labelled(*label, (n, n)) for n, label in enumerate(labels))]
    chance.shuffle(inputs)
    for item in inputs:
        if isinstance(item, Labelled):
            network.outbox.batch_for(CASCADE_INPUT, item.root).append(item)
            network.route()
        else:
            network.post(item)
        while network.busy() and chance.random() < 0.7:
            network.step(chance.choice(network.busy()))
            network.flush(chance.choice([-1, 0, FOREVER]))
    network.drain()
    latest = {root: label for root, label in dict(labels).items() if label}
    assert network.views() == views_with_opinions(assemble(nodes), latest)


def test_a_cascade_is_scored_at_once_then_in_linear_work_and_after_its_last_change():
    network = Network()
    network.post(Node("s", 0, "source", "s"))
    network.drain(now=0)
    assert network.views()[0].posts == 1
    for number in range(1000):
        network.post(Node(f"r{number}", number, "reply", "s"))
        network.drain(now=0)
    assert 5 < len(network.snapshots) < 15
    assert sum(view.posts for _, view in network.snapshots) < 2 * 1001
    network.drain()
    assert network.views()[0].posts == 1001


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
    values = [value for *_, value in outbox.take(0)]
    assert max(map(len, values)) <= BATCH_BYTES
    assert [item for v in values for item in msgspec.msgpack.decode(unseal(v).content)] == items
