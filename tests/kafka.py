"""Producing, consuming and comparing, as a user's own program would."""

import asyncio
import json

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient


def produce(deployment, topic, messages, **options):
    async def send():
        broker = deployment.settings["broker"]
        async with AIOKafkaProducer(bootstrap_servers=broker, **options) as producer:
            name = deployment.settings["topic_prefix"] + topic
            values = [json.dumps(m).encode() if isinstance(m, dict) else m for m in messages]
            await asyncio.gather(
                *[await producer.send(name, v, None if v else b"k") for v in values]
            )

    asyncio.run(send())


def produce_in_transaction(deployment, topic, message, abort=False):
    async def send():
        broker, name = deployment.settings["broker"], deployment.settings["topic_prefix"] + topic
        async with AIOKafkaProducer(bootstrap_servers=broker, transactional_id=name) as producer:
            await producer.begin_transaction()
            await producer.send_and_wait(name, json.dumps(message).encode())
            await (producer.abort_transaction() if abort else producer.commit_transaction())

    asyncio.run(send())


def consume(deployment, topic, patience=1):
    async def read():
        name = deployment.settings["topic_prefix"] + topic
        async with AIOKafkaConsumer(
            name,
            bootstrap_servers=deployment.settings["broker"],
            auto_offset_reset="earliest",
            isolation_level="read_committed",
        ) as consumer:
            records = []
            while found := await consumer.getmany(timeout_ms=patience * 1000):
                records += [record for batch in found.values() for record in batch]
            return records

    return asyncio.run(read())


def administer(broker, request):
    async def ask():
        admin = AIOKafkaAdminClient(bootstrap_servers=broker)
        await admin.start()
        try:
            return await request(admin)
        finally:
            await admin.close()

    return asyncio.run(ask())


def topic_names(deployment):
    return administer(deployment.settings["broker"], AIOKafkaAdminClient.list_topics)


def delete_topic(deployment, topic):
    name = deployment.settings["topic_prefix"] + topic
    administer(deployment.settings["broker"], lambda admin: admin.delete_topics([name]))


def assert_compaction_keeps_the_newest(deployment):
    revisions = {}
    for record in consume(deployment, "verdicts"):
        if record.value:
            revision = json.loads(record.value)["revision"]
            assert revision >= revisions.get(record.key, 0)
            revisions[record.key] = revision
    assert revisions


def assert_same_verdicts(streamed, scored):
    assert streamed.keys() == scored.keys()
    for root, expected in scored.items():
        for field in ("posts", "opinion", "event", "model"):
            assert streamed[root][field] == expected[field], (root, field)
        assert streamed[root]["probabilities"] == pytest.approx(expected["probabilities"], abs=1e-3)
