"""All of Rumorline's roles under a steady load, at rest, and as their state grows."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

from benchmarks.data import copy_of
from benchmarks.rig import Pipeline, Rig
from benchmarks.stream import ALL_ROLES
from benchmarks.usage import cpu_seconds, metered, resident_bytes
from pipeline.dumps.dump import Dump
from pipeline.errors import UserError
from pipeline.kafka.client import on_cluster
from pipeline.kafka.cluster import Cluster
from pipeline.kafka.replay import merged, send_chunk
from topics.catalog import VERDICTS
from topics.codec import decode_verdict
from topics.messages import Label, Post

log = logging.getLogger(__name__)

POSTS_PER_SECOND = 5000
CHUNK = 50
LAST_VERDICT_SECONDS = 10
REST_SECONDS = 20
COPIES = 10

Sightings = Mapping[str, Sequence[tuple[int, float]]]
"""For each cascade, each verdict's count of posts and when a consumer had it."""


def latency_and_idle(rig: Rig, dump: Dump) -> dict[str, dict[str, Any]]:
    messages = list(merged(sorted(dump.posts, key=attrgetter("time")), dump.timed_labels()))
    with rig.running(ALL_ROLES.commands) as pipeline:
        started, seen = on_cluster(pipeline.settings, partial(_under_load, messages))
        idle = _at_rest(rig, pipeline)
    waits = waits_of(messages, started + np.arange(len(messages)) / POSTS_PER_SECOND, seen)
    median, p99, longest = np.percentile(waits, [50, 99, 100]).tolist()
    latency = {"posts_per_second": POSTS_PER_SECOND, "p50": median, "p99": p99, "longest": longest}
    return {"latency": latency, "idle": idle}


def waits_of(
    messages: Sequence[Post | Label], due: Sequence[float], seen: Sightings
) -> list[float]:
    """From when each post was due, or its source if later, to the first verdict that counts it."""
    sent, born = defaultdict(list), {}
    for message, moment in zip(messages, due, strict=True):
        if isinstance(message, Post):
            sent[message.root or message.id].append(moment)
            if message.kind == "source":
                born[message.id] = moment
    waits = []
    for root, moments in sent.items():
        counted = 0
        for posts, received in seen.get(root, ()):
            waits += (received - max(moment, born[root]) for moment in moments[counted:posts])
            counted = max(counted, posts)
        if counted < len(moments):
            raise UserError(f"no verdict counted all the posts of {root}")
    return waits


def scale(rig: Rig, dump: Dump) -> dict[str, Any]:
    """Each copy is replayed at full speed, on top of the state of those before it."""
    speeds, costs, memory = [], [], []
    with rig.running(ALL_ROLES.commands) as pipeline:
        for number in range(COPIES):
            copy = copy_of(dump, number)
            with metered([*pipeline.pids, rig.broker_pid]) as usage:
                started = pipeline.send(copy)
                pipeline.wait_until_settled()
            verdicts = pipeline.verdicts().values()
            if sum(verdict.posts for verdict in verdicts) != (number + 1) * len(dump.posts):
                raise UserError("the verdicts do not count every post")
            seconds = max(verdict.time.timestamp() for verdict in verdicts) - started
            speeds.append(len(copy.posts) / seconds)
            costs.append(1e6 * usage.cpu_seconds / len(copy.posts))
            memory.append(usage.peak_bytes / 1e9)
            log.info("Copy %d: %.1f s, %.1f CPU-seconds", number + 1, seconds, usage.cpu_seconds)
    return {"posts_per_second": speeds, "cpu_microseconds_per_post": costs, "peak_gb": memory}


async def _under_load(messages: list[Post | Label], cluster: Cluster) -> tuple[float, Sightings]:
    """An open loop: the schedule waits neither for the pipeline nor for the broker."""
    seen: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
    async with cluster.producer() as producer, cluster.consumer() as consumer:
        consumer.assign(cluster.partitions(VERDICTS))

        async def watch() -> None:
            async for record in consumer:
                verdict = decode_verdict(record.value)
                seen[verdict.id].append((verdict.posts, time.monotonic()))

        watching, deliveries, started = asyncio.create_task(watch()), [], time.monotonic()
        for start in range(0, len(messages), CHUNK):
            await asyncio.sleep(started + (start + CHUNK) / POSTS_PER_SECOND - time.monotonic())
            deliveries += await send_chunk(cluster, producer, messages[start : start + CHUNK])
        await asyncio.gather(*deliveries)
        await asyncio.sleep(LAST_VERDICT_SECONDS)
        watching.cancel()
    return started, seen


def _at_rest(rig: Rig, pipeline: Pipeline) -> dict[str, float]:
    """In % of a core, once the caches have been written."""
    time.sleep(REST_SECONDS)
    sides = {"roles_percent": pipeline.pids, "broker_percent": [rig.broker_pid]}
    before = {name: cpu_seconds(pids) for name, pids in sides.items()}
    time.sleep(REST_SECONDS)
    spent = {name: cpu_seconds(pids) - before[name] for name, pids in sides.items()}
    shares = {name: 100 * seconds / REST_SECONDS for name, seconds in spent.items()}
    return shares | {"roles_gb": resident_bytes(pipeline.pids) / 1e9}
