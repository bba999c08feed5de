import asyncio
import json
from unittest.mock import patch

from aiokafka import AIOKafkaProducer
from aiokafka.producer.transaction_manager import TransactionManager

from tests.brokers import brokers
from tests.kafka import consume


def test_a_transaction_without_its_marker_does_not_block_verdicts(
    rumorline, trained_home, sample_folder, tmp_path
):
    """As a killed broker can leave one. Here it is a write that the coordinator never hears of."""

    async def hang(address, verdict):
        async with AIOKafkaProducer(
            bootstrap_servers=address, transactional_id="rumorline-publisher"
        ) as producer:
            await producer.begin_transaction()
            with patch.object(TransactionManager, "maybe_add_partition_to_txn"):
                await producer.send_and_wait(
                    "verdicts", json.dumps(verdict).encode(), verdict["id"].encode()
                )

    with brokers(tmp_path, properties={"transaction.partition.verification.enable": "false"}) as (
        broker,
    ):
        rumorline.settings |= {"broker": broker.address, "topic_prefix": ""}
        rumorline.copy_models(trained_home)
        server = rumorline.serve()
        rumorline.run("replay", sample_folder)
        before, written = rumorline.drained(), len(consume(rumorline, "verdicts"))
        server.stop()
        asyncio.run(hang(broker.address, before[min(before)]))
        assert len(consume(rumorline, "verdicts")) == written

        server = rumorline.serve()
        assert rumorline.drained() == before
        assert "Ending a transaction" in server.log
        server.stop()
