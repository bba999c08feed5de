"""Producing, consuming and comparing, as a user's own program would."""

import asyncio
import json

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer


def produce(deployment, topic, messages):
    async def send():
        async with AIOKafkaProducer(bootstrap_servers=deployment.settings["broker"]) as producer:
            name = deployment.settings["topic_prefix"] + topic
            values = [json.dumps(m).encode() if isinstance(m, dict) else m for m in messages]
            await asyncio.gather(
                *[await producer.send(name, v, None if v else b"k") for v in values]
            )

    asyncio.run(send())


def consume(deployment, topic):
    async def read():
        name = deployment.settings["topic_prefix"] + topic
        async with AIOKafkaConsumer(
            name, bootstrap_servers=deployment.settings["broker"], auto_offset_reset="earliest"
        ) as consumer:
            records = []
            while found := await consumer.getmany(timeout_ms=1000):
                records += [record for batch in found.values() for record in batch]
            return records

    return asyncio.run(read())


def topic_names(deployment):
    async def ask():
        async with AIOKafkaConsumer(bootstrap_servers=deployment.settings["broker"]) as consumer:
            return await consumer.topics()

    return asyncio.run(ask())


def assert_same_verdicts(streamed, scored):
    assert streamed.keys() == scored.keys()
    for root, expected in scored.items():
        for field in ("posts", "opinion", "event", "model"):
            assert streamed[root][field] == expected[field], (root, field)
        assert streamed[root]["probabilities"] == pytest.approx(expected["probabilities"], abs=1e-3)
