"""The plain stack's scorer: a whole cascade at a time, with transformers in fp32 and DGL."""

import time

import torch
from msgspec.msgpack import Decoder
from msgspec.structs import replace

from benchmarks.peers.stages import Message, noted
from models.cascade import CascadeView
from models.tables import IN_MEMORY
from models.text.encoder import TextEncoder
from models.text.runtimes import torch_runtime
from pipeline.kafka.records import seal, unseal
from pipeline.pace import FOR_KNOCK_ON_EFFECTS, Pace
from pipeline.scoring.board import Board
from pipeline.scoring.loading import load_version
from pipeline.scoring.verdicts import to_verdict
from pipeline.settings import Settings
from pipeline.store import ModelStore
from topics.catalog import VERDICTS
from topics.codec import encode

_decode = Decoder(CascadeView).decode


class Scorer:
    """It serves our model, so its replies too go through the table of tokens."""

    def __init__(self, settings: Settings) -> None:
        # With more, its threads spin on the cores that the other stages need.
        torch.set_num_threads(1)
        cpu, wanted = torch.device("cpu"), settings.for_training().encoder
        in_fp32 = torch_runtime(wanted.name, cpu, torch.float32)
        encoder = TextEncoder(wanted, settings.cache, cpu, runtime=in_fp32)
        self._version = ModelStore(settings).history()[0]
        self._detector = load_version(self._version, replace(settings, backend="dgl"), encoder)
        self._board = Board(self._detector, self._version, IN_MEMORY, {})
        self.pace = Pace(FOR_KNOCK_ON_EFFECTS)

    def on_snapshot(self, value: bytes) -> list[Message]:
        snapshot = unseal(value)
        (reading,) = self._detector.read_all([_decode(snapshot.content)])
        record = unseal(seal((self._version, reading), snapshot.arrived, snapshot.sequence))
        self._board.add([(reading.id, record)], noted(snapshot.arrived, self.pace), is_new=True)
        return self.flush(with_members=False)

    def flush(self, with_members: bool = True) -> list[Message]:
        judgements, _, _ = self._board.take(time.monotonic(), with_members)
        verdicts = (to_verdict(one, self._version, time.time_ns()) for one in judgements)
        return [Message(VERDICTS.name, one.id, encode(one), time.time()) for one in verdicts]
