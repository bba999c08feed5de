"""Sends each post to its cascade, finding the root of one that names only its parent."""

from msgspec import Raw
from msgspec.msgpack import Decoder

from models.cascade import Node
from models.roots import RootIndex
from pipeline import metrics
from pipeline.agents.agent import Agent
from pipeline.backlog import Cause
from pipeline.kafka.outbox import Outbox
from pipeline.kafka.records import Placed
from pipeline.kafka.topology import CASCADE_INPUT, ROOTS

_decode = Decoder(list[Node]).decode


class RootAgent(Agent):
    stage = ROOTS
    size_metric = metrics.WAITING_POSTS

    def __init__(self) -> None:
        super().__init__()
        self._index = RootIndex()

    @property
    def size(self) -> int:
        return self._index.waiting

    def apply(self, batch: Raw, cause: Cause, outbox: Outbox) -> int:
        nodes = _decode(batch)
        for root, post_id, node in self._index.add(nodes):
            outbox.batch_for(CASCADE_INPUT, root).append(Placed(root, post_id, node))
        return len(nodes)
