"""The Faust app around an agent: its group, its input stream and its changelogged table."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import cast

import faust

from pipeline import metrics
from pipeline.agents.agent import Agent
from pipeline.agents.runner import AgentRunner
from pipeline.kafka.cluster import HEARTBEAT_SECONDS, SESSION_SECONDS, Cluster
from pipeline.kafka.topology import CHANGELOGS, MAX_RECORD_BYTES


async def run_agent(kind: type[Agent], cluster: Cluster) -> None:
    (source,) = kind.stage.inputs
    with tempfile.TemporaryDirectory() as unused_folder:
        app = _make_app(cluster.group(kind.stage), cluster.address, unused_folder)
        changelog = app.Table(
            "batches",
            changelog_topic=app.topic(cluster.name(CHANGELOGS[source]), acks=False),
            partitions=cluster.sizes[source],
            key_type=bytes,
            value_type=bytes,
        )
        failure: asyncio.Future[None] = asyncio.Future()
        async with cluster.producer() as producer:
            runner = AgentRunner(kind, cluster, producer, changelog)

            @app.agent(app.topic(cluster.name(source)), name=kind.stage.name, concurrency=1)
            async def consume(stream: faust.StreamT[bytes]) -> None:
                async with _reported_to(failure):
                    async for event in cast("faust.Stream[bytes]", stream).noack().events():
                        await runner.handle(event)

            @changelog.on_recover
            async def recovered() -> None:
                async with _reported_to(failure):
                    await runner.take_over({tp.partition for tp in app.assignor.assigned_actives()})
                metrics.STAGE_READY.labels(kind.stage.name).set(1)

            await _run_until_failure(app, runner, failure)


@asynccontextmanager
async def _reported_to(failure: asyncio.Future[None]) -> AsyncIterator[None]:
    """Keep an error from Faust, which would go on without the record or the state."""
    try:
        yield
    except Exception as error:
        failure.set_exception(error)
        await asyncio.Event().wait()


def _make_app(group: str, address: str, folder: str) -> faust.App:
    return faust.App(
        group,
        broker=[f"kafka://{host}" for host in address.split(",")],
        # Otherwise another program's BROKER_URL would override these settings.
        env_prefix="RUMORLINE_FAUST_",
        store="memory://",
        datadir=folder,
        key_serializer="raw",
        value_serializer="raw",
        web_enabled=False,
        topic_allow_declare=False,
        topic_disable_leader=True,
        table_standby_replicas=0,
        broker_commit_interval=0.25,
        broker_session_timeout=SESSION_SECONDS,
        broker_heartbeat_interval=HEARTBEAT_SECONDS,
        stream_buffer_maxsize=64,
        producer_max_request_size=MAX_RECORD_BYTES,
        producer_max_batch_size=512 << 10,
    )


async def _run_until_failure(
    app: faust.App, runner: AgentRunner, failure: asyncio.Future[None]
) -> None:
    async def run_app() -> None:
        await app.start()
        await app.wait_until_stopped()

    async def watch_app() -> None:
        while not app.crashed:  # noqa: ASYNC110 - Faust has no public event for this
            await asyncio.sleep(0.5)
        raise RuntimeError("Faust crashed") from app.crash_reason

    tasks = [asyncio.create_task(job) for job in (run_app(), watch_app(), runner.settle_forever())]
    try:
        done, _ = await asyncio.wait([failure, *tasks], return_when=asyncio.FIRST_COMPLETED)
        await done.pop()
    finally:
        # Leaving the group lets another worker take over at once.
        await asyncio.wait([asyncio.create_task(app.stop())], timeout=3)
        for task in tasks:
            task.cancel()
