"""The commands that run until they are stopped: `broker` and `serve`."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from pipeline.broker.local import local_broker
from pipeline.errors import UserError
from pipeline.kafka.client import create_topics
from pipeline.kafka.cluster import Cluster
from pipeline.kafka.topology import ROLES
from pipeline.service.supervisor import start_service
from pipeline.settings import Settings

log = logging.getLogger(__name__)


def broker(port: int | None, settings: Settings) -> None:
    with suppress(KeyboardInterrupt), local_broker(settings.home, settings.cache, port) as kafka:
        create_topics(replace(settings, broker=kafka.address))
        print(kafka.address, flush=True)
        while True:
            kafka.check()
            time.sleep(0.5)


def serve(only: Sequence[str], settings: Settings) -> None:
    if unknown := set(only) - set(ROLES):
        raise UserError(f"unknown role {min(unknown)!r}: choose from {', '.join(ROLES)}")
    roles = [role for role in ROLES if role in only or not only]
    with suppress(KeyboardInterrupt), start_service(roles, settings) as service:

        async def until_stopped(cluster: Cluster) -> None:
            await service.wait_until_ready()
            log.info("Serving %s on %s", ", ".join(roles), cluster.settings.broker)
            await asyncio.Event().wait()

        service.supervise(until_stopped)
