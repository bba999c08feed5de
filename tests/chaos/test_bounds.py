"""Time and memory under floods. The limits are loose: they tell linear from quadratic."""

import json
import time
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from benchmarks.data import copy_of
from pipeline.dumps import read_dump
from pipeline.dumps.sample import make_sample
from pipeline.kafka.client import on_cluster
from pipeline.kafka.replay import replay
from pipeline.kafka.topology import ROLES
from pipeline.settings import load_settings
from pipeline.state.partition import IDLE_SECONDS
from tests.kafka import consume
from tests.workload import make_workload
from topics.messages import Label, Post

START = datetime(2020, 1, 1, tzinfo=UTC)
CLAIMS = [post.text for post in make_sample().posts if post.kind == "source"]


def send(deployment, posts, labels=(), speed=None):
    settings = load_settings(broker=deployment.settings["broker"])
    on_cluster(settings, lambda cluster: replay(cluster, posts, labels, speed))


def megabytes(server):
    return {role: server.worker(role).memory_info().rss >> 20 for role in ROLES}


def cpu_seconds(server):
    return sum(sum(process.cpu_times()[:2]) for process in server.family())


def source(name, seconds, text="The bridge is closed"):
    return Post(name, "source", START + timedelta(seconds=seconds), author=f"by-{name}", text=text)


def wide(numbers):
    """A cascade of a million posts, ten thousand a second."""
    times = ((n, START + timedelta(seconds=n / 10_000)) for n in numbers)
    return [Post(f"p{n}", "repost", at, "giant", "giant", f"u{n}") for n, at in times], []


def deep(numbers):
    """Two chains that name only parents: one in order, and one whose top comes last."""
    posts = []
    for n in numbers:
        at = START + timedelta(seconds=n / 2500)
        posts.append(Post(f"d{n}", "reply", at, None, f"d{n - 1}" if n else "giant", f"u{n}", "No"))
        upper = f"r{n + 1}" if n < 99_999 else "giant"
        posts.append(Post(f"r{n}", "reply", at, None, upper, f"v{n}", "Yes"))
    return posts, []


def prolific(numbers):
    """An account that shares every item, of which a tenth are labelled."""
    items = [source(f"i{n}", n / 500, CLAIMS[n % len(CLAIMS)]) for n in numbers]
    shares = [Post(f"{item.id}-r", "repost", item.time, item.id, item.id, "bot") for item in items]
    return items + shares, [(item.time, Label(item.id, "false")) for item in items[::10]]


@pytest.mark.parametrize(
    ("flood", "size", "posts_of_giant"),
    [(wide, 1_000_000, 1_000_001), (deep, 100_000, 200_001), (prolific, 100_000, 1)],
)
def test_a_giant_costs_linear_time_and_starves_no_one(deployment, flood, size, posts_of_giant):
    server = deployment.serve()
    send(
        deployment,
        [source("giant", 0), replace(source("future", 0), time=START.replace(year=2099))],
    )
    costs, sent = [], {}
    for half in (range(size // 2), range(size // 2, size)):
        posts, labels = flood(half)
        first, last = ((post.time - START).total_seconds() for post in (posts[0], posts[-1]))
        seconds = {f"probe-{n}": n for n in range(int(first) + 1, int(last))}
        posts += [source(name, second, "A llama is loose") for name, second in seconds.items()]
        before, started = cpu_seconds(server), time.time()
        send(deployment, posts, labels, speed=1)
        sent |= {name: started + second - first for name, second in seconds.items()}
        verdicts = deployment.drained("--timeout", 180)
        costs.append(cpu_seconds(server) - before)

    assert verdicts["giant"]["posts"] == posts_of_giant
    assert "future" in verdicts
    if flood is prolific:
        assert verdicts["i1"]["opinion"]["distrust"] == pytest.approx(0.09, abs=0.015)
    waits = {}
    for record in consume(deployment, "verdicts"):
        if (name := record.key.decode()) in sent:
            made = datetime.fromisoformat(json.loads(record.value)["time"])
            waits.setdefault(name, made.timestamp() - sent[name])
    ordered = sorted(waits.values())
    print(
        f"\n{flood.__name__}: halves took {costs[0]:.0f} and {costs[1]:.0f} CPU-seconds; others "
        f"waited {ordered[len(ordered) // 2]:.1f} s, at most {ordered[-1]:.1f}; "
        f"MB {megabytes(server)}"
    )
    assert waits.keys() == sent.keys()
    assert costs[1] < 2.5 * costs[0]
    assert ordered[-1] < 30


def test_a_slow_scorer_causes_lag_and_not_memory(deployment):
    server = deployment.serve()
    posts = [message for message in make_workload(900_000, 0) if isinstance(message, Post)]
    scorer, lags, memory = server.worker("scorer"), [], []
    for start in range(0, 900_000, 300_000):
        scorer.suspend()
        send(deployment, posts[start : start + 300_000])
        busy = time.monotonic()
        # Until the agents have emptied the caches that late input fills.
        while time.monotonic() - busy < IDLE_SECONDS + 6:
            if any(server.metric("rumorline_lag", stage=name) for name in ("intake", "roots")):
                busy = time.monotonic()
            time.sleep(2)
            scorer.resume()
            time.sleep(0.05)
            scorer.suspend()
        scorer.resume()
        lags.append(int(server.metric("rumorline_lag", stage="scorer")))
        memory.append(sum(megabytes(server).values()))
    print(f"\nThe scorer's lag: {lags}; memory of all roles: {memory} MB")
    assert lags[0] < lags[1] < lags[2]
    assert memory[2] < 1.2 * memory[0]


def test_memory_stays_flat_through_ten_times_twitter15(deployment, corpus):
    dump, server, memory = read_dump(corpus("twitter15")), deployment.serve(), []
    for copy in range(10):
        renamed = copy_of(dump, copy)
        posts, labels = renamed.posts, renamed.timed_labels()
        started = time.monotonic()
        send(deployment, posts, labels)
        verdicts = deployment.drained("--timeout", 180)
        memory.append(megabytes(server))
        disk = server.metric("rumorline_state_bytes") / 1e6
        seconds = time.monotonic() - started
        print(f"Copy {copy + 1}: {seconds:.0f} s, {disk:.0f} MB of state, MB {memory[-1]}")
    assert sum(verdict["posts"] for verdict in verdicts.values()) == 10 * len(dump.posts)
    assert sum(memory[-1].values()) < 1.15 * sum(memory[2].values())

    # The first copy has long left memory.
    parent = dump.posts[-1]
    send(deployment, [Post("late", "reply", START, parent=f"0-{parent.id}")])
    root = f"0-{parent.root or parent.id}"
    assert deployment.drained()[root]["posts"] == verdicts[root]["posts"] + 1

    server.stop()
    started, server = time.monotonic(), deployment.serve(patience=600)
    print(f"A restart took {time.monotonic() - started:.0f} s, MB {megabytes(server)}")
    send(deployment, [Post("later", "reply", START, parent="late")])
    assert deployment.drained("--timeout", 180)[root]["posts"] == verdicts[root]["posts"] + 2
