"""Everything that travels on, or is stored in, the internal topics. All of it is MessagePack."""

from zlib import crc32

import msgspec
from msgspec import Raw, Struct

from models.cascade import Node
from models.opinions import History
from pipeline.errors import UserError

FORMAT = 1


class Placed(Struct, array_like=True, tag=1, gc=False):
    """The post as its cascade should now hold it. None takes it out."""

    root: str
    id: str
    node: Node | None


class Labelled(Struct, array_like=True, tag=2):
    root: str
    label: str | None
    rank: tuple[float, int]
    """Its time, then its offset in `labels`. The highest stands."""


class Shared(Struct, array_like=True, tag=3):
    root: str
    sharers: list[str]
    former_sharers: list[str]


class Known(Struct, array_like=True, tag=4, gc=False):
    """A sharer's history, as this cascade may see it."""

    root: str
    user: str
    history: History


CascadeChange = Placed | Labelled | Known
OpinionChange = Shared | Labelled


class Envelope(Struct, array_like=True):
    format: int
    arrived: float
    """When the earliest input behind this record reached Kafka."""
    sequence: int
    """For one cascade's snapshots and readings: higher is newer."""
    content: Raw


_read_envelope = msgspec.msgpack.Decoder(Envelope).decode
_write = msgspec.msgpack.Encoder().encode


def seal(content: object, arrived: float, sequence: int = 0) -> bytes:
    return _write((FORMAT, arrived, sequence, content))


def unseal(record: bytes) -> Envelope:
    envelope = _read_envelope(record)
    if envelope.format != FORMAT:
        raise UserError(
            f"an internal topic holds format {envelope.format}, and this release reads "
            f"format {FORMAT}: upgrade Rumorline"
        )
    return envelope


def partition_of(key: str, partitions: int) -> int:
    """Part of the stored format: a key's state stays in the partition that this gives."""
    return crc32(key.encode()) % partitions
