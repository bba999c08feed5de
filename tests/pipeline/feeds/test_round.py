import asyncio
import json
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from aiokafka.errors import KafkaError

from benchmarks.jetstream import commit
from pipeline.feeds import bluesky
from pipeline.feeds.interest import Interest
from pipeline.feeds.memory import open_memory
from pipeline.settings import Settings


def test_the_cursor_stays_where_it_was_if_kafka_does_not_acknowledge(tmp_path, monkeypatch):
    async def frames(*_):
        yield json.dumps(commit("did:plc:ann", "k", 2000, {"text": "Hello"}))
        await asyncio.Event().wait()

    async def refuse():
        raise KafkaError

    async def send(*_):
        return [refuse()]

    monkeypatch.setattr(bluesky, "subscribe", frames)
    monkeypatch.setattr(bluesky, "send_chunk", send)
    cluster = SimpleNamespace(settings=Settings(), producer=nullcontext)
    with open_memory(path := tmp_path / "feed.sqlite") as memory:
        memory.save(1990)
        with pytest.raises(KafkaError):
            asyncio.run(bluesky.BlueskyFeed(None, Interest([], []), memory).run(cluster))
    with open_memory(path) as memory:
        assert memory.cursor == 1990
