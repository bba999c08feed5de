"""`/metrics`, `/healthz` and `/readyz` for all the roles of one `serve`."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from types import SimpleNamespace

from aiohttp import web
from aiokafka.errors import KafkaError
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily

from pipeline.kafka.cluster import Cluster
from pipeline.kafka.drain import lag
from pipeline.kafka.topology import ARCHIVER
from pipeline.retraining.status import read_status, status_metrics
from pipeline.service.watchdog import Watchdog
from pipeline.service.workers import Workers
from pipeline.storage import StorageError, open_storage
from pipeline.store import ModelStore

log = logging.getLogger(__name__)

USUAL_PORT = 9464
ANSWER_SECONDS = 3


@asynccontextmanager
async def listening(app: web.Application, host: str, port: int) -> AsyncIterator[None]:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port).start()
        yield
    finally:
        await runner.cleanup()


class Monitor:
    def __init__(self, workers: Workers, watchdog: Watchdog, cluster: Cluster) -> None:
        self._workers = workers
        self._watchdog = watchdog
        self._cluster = cluster
        self._store = ModelStore(cluster.settings)
        self._storage = open_storage(cluster.settings)

    @asynccontextmanager
    async def listening(self, host: str, port: int) -> AsyncIterator[None]:
        app = web.Application()
        app.router.add_get("/metrics", self._metrics)
        app.router.add_get("/healthz", self._health)
        app.router.add_get("/readyz", self._readiness)
        async with listening(app, host, port):
            log.info("Metrics are at http://%s:%d/metrics", host, port)
            yield

    async def _metrics(self, _: web.Request) -> web.Response:
        # Lag comes from the broker, so it stays true for a stage that is stuck.
        family = GaugeMetricFamily("rumorline_lag", "Records not yet finished", labels=["stage"])
        for stage, behind in (await self._lags() or {}).items():
            family.add_metric([stage], behind)
        families = [*self._workers.collect(), family, *await self._retraining()]
        body = generate_latest(SimpleNamespace(collect=lambda: families))
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def _health(self, _: web.Request) -> web.Response:
        return _answer("unhealthy", self._workers.unhealthy())

    async def _readiness(self, _: web.Request) -> web.Response:
        broker = ["the broker or the storage"] if await self._lags() is None else []
        return _answer(
            "not ready", sorted({*self._workers.unready(), *self._watchdog.stalling()}) + broker
        )

    async def _retraining(self) -> list[GaugeMetricFamily]:
        if ARCHIVER in self._workers.stages:
            with suppress(StorageError, TimeoutError):
                async with asyncio.timeout(ANSWER_SECONDS):
                    return list(status_metrics(await asyncio.to_thread(read_status, self._storage)))
        return []

    async def _lags(self) -> dict[str, int] | None:
        """None if the broker or the storage does not answer."""
        with suppress(KafkaError, StorageError, TimeoutError):
            async with asyncio.timeout(ANSWER_SECONDS):
                stages = self._workers.stages
                return {s.name: await lag(self._cluster, s, self._store) for s in stages}
        return None


def _answer(state: str, parts: list[str]) -> web.Response:
    if parts:
        return web.Response(status=503, text=f"{state}: {', '.join(parts)}\n")
    return web.Response(text="ok\n")
