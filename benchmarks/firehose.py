"""`ingest bluesky` and all roles, under a synthetic firehose that waits for no one."""

import asyncio
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import Any

import numpy as np
import orjson
from aiohttp import web
from msgspec.structs import replace

from benchmarks.jetstream import firehose, in_version_2, serving
from benchmarks.rig import RUMORLINE, Rig, started
from benchmarks.stream import ALL_ROLES
from benchmarks.usage import metered
from pipeline.feeds.jetstream import LEXICON
from pipeline.kafka.client import on_cluster
from pipeline.kafka.cluster import Cluster
from pipeline.kafka.replay import replay
from pipeline.kafka.verdicts import follow_verdicts
from topics.catalog import POSTS
from topics.messages import Post

POSTS_PER_SECOND = 2000
SECONDS = 240
CHUNK = 40
PROBE_SECONDS = 2
# A feed that has run for longer than `live_hours` closes as many posts as it takes in.
CASES: dict[str, dict[str, Any]] = {
    "firehose": {},
    "firehose, closing": {"live_hours": 1 / 60},
    "firehose, every source": {"min_posts": 1},
}


def keep_up(rig: Rig, changes: dict[str, Any]) -> dict[str, Any]:
    events = islice(firehose(time.time() - 3600, POSTS_PER_SECOND), POSTS_PER_SECOND * SECONDS)
    frames = [orjson.dumps(in_version_2(event)).decode() for event in events]
    rig = Rig(replace(rig.settings, **changes), rig.broker_pid)
    with (
        rig.running(ALL_ROLES.commands) as pipeline,
        serving(lambda request: _send(frames, request)) as address,
        started(
            [[RUMORLINE, "ingest", "bluesky", "--url", f"{address}/xrpc/{LEXICON}"]],
            replace(pipeline.settings, home=pipeline.settings.state),
        ) as feed,
        metered([*pipeline.pids, *feed.pids, rig.broker_pid]) as usage,
    ):
        found = on_cluster(pipeline.settings, _watch)
    return found | {"cores": usage.cpu_seconds / usage.seconds, "peak_gb": usage.peak_bytes / 1e9}


async def _send(frames: Sequence[str], request: web.Request) -> web.WebSocketResponse:
    socket = web.WebSocketResponse(protocols=["xrpc.v1.json"])
    await socket.prepare(request)
    answering = asyncio.create_task(socket.receive())  # Its pings.
    start = time.monotonic()
    for first in range(0, len(frames), CHUNK):
        await asyncio.sleep(start + first / POSTS_PER_SECOND - time.monotonic())
        for frame in frames[first : first + CHUNK]:
            await socket.send_str(frame)
    await answering
    return socket


async def _watch(cluster: Cluster) -> dict[str, Any]:
    """A source that is not held back goes in now and then, and waits behind the feed's posts."""
    waits, scored, sent = {}, set(), {}

    async def read() -> None:
        async for batch in follow_verdicts(cluster):
            for verdict in batch:
                scored.add(verdict.id)
                if verdict.id in sent:
                    waits.setdefault(verdict.id, time.monotonic() - sent[verdict.id])

    reading, start = asyncio.create_task(read()), time.monotonic()
    while time.monotonic() < start + SECONDS:
        sent[name := f"timed-{len(sent)}"] = time.monotonic()
        await replay(cluster, [Post(name, "source", datetime.now(UTC), text=name)], [])
        await asyncio.sleep(PROBE_SECONDS)
    taken = sum((await cluster.ends(POSTS)).values())
    speed = taken / (time.monotonic() - start)
    await asyncio.sleep(2 * PROBE_SECONDS)
    reading.cancel()
    # One that has no verdict yet has waited at least this long.
    found = [waits.get(name, time.monotonic() - moment) for name, moment in sent.items()]
    return {
        "posts_per_second": speed,
        "cascades_scored": len(scored) - len(waits),
        "median_wait_by_quarter": [float(np.median(part)) for part in np.array_split(found, 4)],
        "longest_wait": max(found),
        "unanswered": len(sent) - len(waits),
    }
