"""The streaming peers' shared logic does the work that ours does, and its state is durable."""

from collections import deque

import msgspec

from benchmarks.peers.stages import CHANGES, SHARES, Cascades, Event, Opinions, Roots, on_label
from models.cascade import CascadeView
from models.corpus import views_with_opinions
from pipeline.backlog import Backlog
from pipeline.dumps.sample import make_sample
from pipeline.kafka.records import unseal
from topics.codec import encode


def test_peers_that_restart_halfway_end_with_the_views_of_score(monkeypatch):
    monkeypatch.setattr("benchmarks.peers.stages.Backlog", lambda: Backlog(longest_wait=0))
    dump, stores, views = make_sample(events=8), {}, {}
    inputs = [("posts", "0", encode(post), 0) for post in reversed(dump.posts)]
    inputs += (message for label in dump.labels for message in on_label(encode(label)))
    for half in (inputs[::3] + inputs[1::3], inputs[2::3]):
        cascades, opinions, queue = Cascades(sends_crowds=False), Opinions(), deque(half)
        handlers = {
            "posts": Roots().on_post,
            CHANGES: cascades.on_change,
            SHARES: opinions.on_share,
        }
        while queue:
            topic, key, value, _ = queue.popleft()
            if topic in handlers:
                store = stores.setdefault(topic, {})
                queue += handlers[topic](Event(key, value, 0, store.get, store.__setitem__))
            else:
                views[key] = msgspec.msgpack.decode(unseal(value).content, type=CascadeView)
            for rounds in () if queue else (*cascades.rounds, opinions.rounds):
                queue += rounds.flush()
    assert [views[root] for root in sorted(views)] == views_with_opinions(
        dump.cascades, dump.latest_labels
    )
