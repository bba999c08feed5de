"""Running a command's job against the broker."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NoReturn

import uvloop
from aiokafka.errors import KafkaError
from msgspec.structs import replace

from pipeline.broker.local import find_local_broker
from pipeline.errors import UserError
from pipeline.kafka.cluster import Cluster, connect
from pipeline.kafka.provision import configure
from pipeline.kafka.security import CONNECT_SECONDS
from pipeline.settings import Settings
from pipeline.tasks import first_to_end
from topics.catalog import LABELS

WATCH_SECONDS = 10


def with_broker(settings: Settings) -> Settings:
    """These settings, with the running local broker if they name no other."""
    address = settings.broker or find_local_broker(settings.home, CONNECT_SECONDS)
    return replace(settings, broker=address)


def on_cluster[Result](settings: Settings, job: Callable[[Cluster], Awaitable[Result]]) -> Result:
    async def connected() -> Result:
        async with connect(settings) as cluster:
            # A producer or a consumer would wait in silence for a broker that has gone.
            return await first_to_end(job(cluster), _watch(cluster))

    try:
        return uvloop.run(connected())
    except KafkaError as error:
        advice = "check that it is running, and that this user has rights to the topics"
        raise UserError(f"Kafka at {settings.broker} failed: {advice} ({error})") from error


async def _watch(cluster: Cluster) -> NoReturn:
    while True:
        await asyncio.sleep(WATCH_SECONDS)
        await cluster.ends(LABELS)


def create_topics(settings: Settings) -> None:
    on_cluster(settings, lambda cluster: configure(cluster.admin, cluster.prefix))
