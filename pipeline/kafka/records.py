"""Everything that travels on, or is stored in, the internal topics. All of it is MessagePack."""

from zlib import crc32

import msgspec
from msgspec import Raw, Struct

from models.cascade import CascadeView, Node
from models.opinions import History, KnownHistories
from pipeline.errors import UserError

FORMAT = 4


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


class Closed(Struct, array_like=True, tag=5):
    """The cascade's posts have all been taken out, and its label goes too."""

    root: str


class Resend(Struct, array_like=True, tag=6):
    """A scorer asks for every cascade of the partition."""


class Labels(Struct, tag=7):
    labels: list[Labelled]


class Close(Struct, tag=8):
    """Close those of these cascades and waiting posts that have been idle since `before`."""

    holders: list[str]
    before: float
    had_source: bool = False
    """Whether the first of them has lost its source to an earlier request."""


class Lapse(Struct, tag=9):
    """Close some of the live cascades and waiting posts that have been idle since `before`."""

    before: float


RootBatch = list[Node] | Labels | Close | Lapse
CascadeChange = Placed | Labelled | Known | Closed | Resend
OpinionChange = Shared | Labelled
Snapshot = CascadeView | KnownHistories | None
"""A view, or a crowd: the histories alone. None is a withdrawal in an older format."""
ANY_MODEL = ""
WITHDRAWN = (ANY_MODEL, None)
"""In place of a model's version and its reading: the cascade no longer has a source."""


class Envelope(Struct, array_like=True):
    format: int
    arrived: float
    """When the earliest input behind this record reached Kafka."""
    sequence: int
    """The offset in its input at which an agent made this. A reading keeps its snapshot's."""
    content: Raw
    sender: int | None = None
    """That agent's partition, on output that any worker would repeat in the same order."""


_read_envelope = msgspec.msgpack.Decoder(Envelope).decode
_write = msgspec.msgpack.Encoder().encode


def seal(content: object, arrived: float, sequence: int = 0, sender: int | None = None) -> bytes:
    return _write((FORMAT, arrived, sequence, content, sender))


def unseal(record: bytes) -> Envelope:
    envelope = _read_envelope(record)
    if envelope.format > FORMAT:
        raise UserError(
            f"an internal topic holds format {envelope.format}, and this release reads "
            f"format {FORMAT}: upgrade Rumorline"
        )
    return envelope


def partition_of(key: str, partitions: int) -> int:
    """Part of the stored format: a key's state stays in the partition that this gives."""
    return crc32(key.encode()) % partitions
