"""Running a command's job against the broker."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NoReturn, TypeVar

import uvloop
from aiokafka.errors import KafkaError
from msgspec.structs import replace

from pipeline.broker.local import find_local_broker
from pipeline.errors import UserError
from pipeline.kafka.cluster import Cluster, connect
from pipeline.kafka.provision import configure
from pipeline.kafka.security import CONNECT_SECONDS
from pipeline.settings import Settings
from topics.catalog import LABELS

WATCH_SECONDS = 10

_Result = TypeVar("_Result")


def with_broker(settings: Settings) -> Settings:
    """These settings, with the running local broker if they name no other."""
    address = settings.broker or find_local_broker(settings.home, CONNECT_SECONDS)
    return replace(settings, broker=address)


def on_cluster(settings: Settings, job: Callable[[Cluster], Awaitable[_Result]]) -> _Result:
    async def connected() -> _Result:
        async with connect(settings) as cluster:
            # A producer or a consumer would wait in silence for a broker that has gone.
            tasks = asyncio.ensure_future(job(cluster)), asyncio.create_task(_watch(cluster))
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                return done.pop().result()
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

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
