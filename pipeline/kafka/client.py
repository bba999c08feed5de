"""Running a command's job against the broker."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

import uvloop
from aiokafka.errors import KafkaError
from msgspec.structs import replace

from pipeline.broker.local import find_local_broker
from pipeline.errors import UserError
from pipeline.kafka.cluster import Cluster, connect
from pipeline.kafka.provision import configure
from pipeline.kafka.security import CONNECT_SECONDS
from pipeline.settings import Settings

_Result = TypeVar("_Result")


def with_broker(settings: Settings) -> Settings:
    """These settings, with the running local broker if they name no other."""
    address = settings.broker or find_local_broker(settings.home, CONNECT_SECONDS)
    return replace(settings, broker=address)


def on_cluster(settings: Settings, job: Callable[[Cluster], Awaitable[_Result]]) -> _Result:
    async def connected() -> _Result:
        async with connect(settings) as cluster:
            return await job(cluster)

    try:
        return uvloop.run(connected())
    except KafkaError as error:
        raise UserError(f"Kafka at {settings.broker} failed: {error}") from error


def create_topics(settings: Settings) -> None:
    on_cluster(settings, lambda cluster: configure(cluster.admin, cluster.prefix))
