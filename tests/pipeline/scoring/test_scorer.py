from types import SimpleNamespace

import pytest
import torch
from msgspec.msgpack import encode

from models.tables import IN_MEMORY
from pipeline.kafka.records import WITHDRAWN, seal, unseal
from pipeline.scoring.scorer import read_within_memory
from pipeline.scoring.shelf import Shelf


def detector_with_room_for(count):
    def embed(views):
        if len(views) > count:
            raise torch.OutOfMemoryError

    encoder = SimpleNamespace(hits=0, misses=0)
    return SimpleNamespace(encoder=encoder, embed=embed, read=lambda views, _: views)


def test_a_batch_that_does_not_fit_is_read_in_parts_and_a_cascade_that_does_not_is_an_error():
    views = [SimpleNamespace(id=str(number)) for number in range(21)]
    assert read_within_memory(detector_with_room_for(2), views) == {view.id: view for view in views}
    with pytest.raises(MemoryError):
        read_within_memory(detector_with_room_for(0), views)


def test_a_late_reading_replaces_neither_a_newer_one_nor_a_withdrawal():
    shelf = Shelf(IN_MEMORY)

    def put(content, sequence):
        return shelf.put("s", unseal(seal(content, 0, sequence)), now=0)

    assert [put(("new", 5), 5), put(("new", 4), 4), put(("old", 5), 5)] == ["posts", None, "posts"]
    assert bytes(shelf.get("s", "new")) == encode(5)
    assert [put(WITHDRAWN, 7), put(("new", 6), 6), "s" in shelf] == ["posts", None, False]
