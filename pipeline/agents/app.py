"""The Faust app around an agent: it shares out the partitions, and streams their records."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import faust
from faust.transport.drivers import aiokafka
from faust.types import TP
from faust.types.auth import CredentialsT

from pipeline.agents.agent import Agent
from pipeline.agents.runner import AgentRunner
from pipeline.kafka.cluster import Cluster


async def run_agent(kind: type[Agent], cluster: Cluster, folder: Path) -> None:
    (source,) = kind.stage.inputs
    app = _make_app(f"{cluster.group(kind.stage)}-members", cluster, folder)
    failure: asyncio.Future[None] = asyncio.Future()
    async with cluster.producer() as producer:
        runner = AgentRunner(kind, cluster, producer, folder)
        runner.assign(None)

        @app.agent(app.topic(cluster.name(source)), name=kind.stage.name, concurrency=1)
        async def consume(stream: faust.StreamT[bytes]) -> None:
            async with _reported_to(failure):
                async for event in stream.events():
                    record = event.message
                    value = record.value or b""
                    await runner.handle(record.partition, record.offset, value, record.timestamp)

        @app.on_partitions_revoked.connect
        async def revoked(*_: object, **__: object) -> None:
            runner.assign(None)

        @app.on_partitions_assigned.connect
        async def assigned(*arguments: Any, **_: Any) -> None:
            _app, partitions = arguments
            runner.assign({place.partition for place in partitions})

        await _run_until_failure(app, runner, failure)


@asynccontextmanager
async def _reported_to(failure: asyncio.Future[None]) -> AsyncIterator[None]:
    """Keep an error from Faust, which would go on without the record."""
    try:
        yield
    except Exception as error:
        failure.set_exception(error)
        await asyncio.Event().wait()


class _Consumer(aiokafka.Consumer):
    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust's own only warns of stalls, and crashes if a rebalance has left no position yet."""


class _Transport(aiokafka.Transport):
    Consumer = _Consumer


def _make_app(group: str, cluster: Cluster, folder: Path) -> faust.App:
    app = faust.App(
        group,
        broker=[f"kafka://{host.strip()}" for host in str(cluster.settings.broker).split(",")],
        broker_credentials=_credentials(cluster.options),
        # Otherwise another program's BROKER_URL would override these settings.
        env_prefix="RUMORLINE_FAUST_",
        store="memory://",
        datadir=folder / "faust",
        key_serializer="raw",
        value_serializer="raw",
        web_enabled=False,
        topic_allow_declare=False,
        topic_disable_leader=True,
        table_standby_replicas=0,
        broker_session_timeout=cluster.settings.session_seconds,
        broker_heartbeat_interval=cluster.settings.heartbeat_seconds,
        # `serve` decides when a slow stage has stalled.
        broker_max_poll_interval=86_400,
        broker_max_poll_records=16,
        stream_buffer_maxsize=16,
        stream_wait_empty=False,
    )
    app.transport = _Transport(app.conf.broker_consumer, app)
    return app


def _credentials(options: dict[str, Any]) -> CredentialsT | None:
    context = options["ssl_context"]
    if "sasl_mechanism" not in options:
        return faust.SSLCredentials(context) if context else None
    return faust.SASLCredentials(
        username=options["sasl_plain_username"],
        password=options["sasl_plain_password"],
        mechanism=options["sasl_mechanism"],
        ssl_context=context,
    )


async def _run_until_failure(
    app: faust.App, runner: AgentRunner, failure: asyncio.Future[None]
) -> None:
    async def run_app() -> None:
        await app.start()
        await app.wait_until_stopped()
        raise RuntimeError("Faust stopped") from app.crash_reason

    async def watch_app() -> None:
        while not app.crashed:  # noqa: ASYNC110 - Faust has no public event for this
            await asyncio.sleep(0.5)
        raise RuntimeError("Faust crashed") from app.crash_reason

    tasks = [asyncio.create_task(job) for job in (run_app(), watch_app(), runner.run())]
    try:
        done, _ = await asyncio.wait([failure, *tasks], return_when=asyncio.FIRST_COMPLETED)
        await done.pop()
    finally:
        tasks[-1].cancel()
        # Leaving the group lets another worker take over at once.
        await asyncio.wait([asyncio.create_task(app.stop())], timeout=3)
        for task in tasks:
            task.cancel()
