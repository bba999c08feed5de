"""A broker, the roles and their monitor, started and stopped together."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import NoReturn

from msgspec.structs import replace

from pipeline.broker.local import AlreadyRunningError, LocalBroker, local_broker
from pipeline.kafka.client import create_topics, on_cluster, with_broker
from pipeline.kafka.cluster import Cluster
from pipeline.processes import choose_port
from pipeline.service.monitor import USUAL_PORT, Monitor
from pipeline.service.watchdog import Watchdog
from pipeline.service.workers import Workers, start_workers
from pipeline.settings import Settings
from pipeline.tasks import first_to_end


@dataclass(frozen=True)
class Service:
    settings: Settings
    workers: Workers
    broker: LocalBroker | None

    def supervise[Result](self, job: Callable[[Cluster], Awaitable[Result]]) -> Result:
        """Serve the endpoints while `job` runs. Fails as soon as a role stops or stalls."""
        return on_cluster(self.settings, lambda cluster: self._supervise(cluster, job))

    async def wait_until_ready(self) -> None:
        while self.workers.unready():  # noqa: ASYNC110 - the state is in other processes
            await asyncio.sleep(0.1)

    async def _supervise[Result](
        self, cluster: Cluster, job: Callable[[Cluster], Awaitable[Result]]
    ) -> Result:
        host = self.settings.metrics_host
        watchdog = Watchdog(self.workers, self.settings.stall_seconds)
        monitor = Monitor(self.workers, watchdog, cluster)
        async with monitor.listening(
            host, choose_port(self.settings.metrics_port, USUAL_PORT, host)
        ):
            return await first_to_end(job(cluster), self._watch(watchdog))

    async def _watch(self, watchdog: Watchdog) -> NoReturn:
        while True:
            await asyncio.sleep(0.5)
            if self.broker:
                self.broker.check()
            self.workers.check()
            watchdog.check()


@contextmanager
def start_service(
    roles: Sequence[str], settings: Settings, broker_port: int | None = None
) -> Iterator[Service]:
    """Use `settings.broker`; else the local broker, which this starts unless it is running."""
    with ExitStack() as stack:
        broker = None
        if not settings.broker:
            try:
                broker = stack.enter_context(
                    local_broker(settings.home, settings.cache, broker_port)
                )
                settings = replace(settings, broker=broker.address)
            except AlreadyRunningError:
                settings = with_broker(settings)
        create_topics(settings)
        yield Service(settings, stack.enter_context(start_workers(roles, settings)), broker)
