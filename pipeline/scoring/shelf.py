"""The publisher's stored state: each cascade's newest reading, whichever model is in use."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Raw, Struct
from msgspec.msgpack import Decoder, encode

from models.opinions import KnownHistories
from models.tables import Tables
from pipeline.kafka.records import ANY_MODEL, Envelope

# A withdrawal is remembered this long, against a reading that is still on its way.
WITHDRAWAL_SECONDS = 30 * 86_400

_NONE = Raw(encode(None))
_decode_crowd = Decoder(KnownHistories).decode
_split = Decoder(tuple[str, Raw]).decode

News = Literal["posts", "crowd"]


class _Newest(Struct, array_like=True):
    sequence: int
    by_model: dict[str, Raw]
    """Left unopened, since a reading's layout goes with its model's format."""


class Shelf:
    def __init__(self, tables: Tables) -> None:
        self._readings = tables.rows("readings", _Newest)
        self._withdrawals = tables.rows("withdrawals", tuple[int, float])
        self._crowds = tables.rows("crowds", tuple[int, Raw])
        """Histories that are newer than the cascade's reading, which may yet have to come."""
        self._prune_at = 1024

    def __contains__(self, root: str) -> bool:
        return root in self._readings

    def get(self, root: str, model: str) -> Raw | None:
        return newest.by_model.get(model) if (newest := self._readings.get(root)) else None

    def crowd_of(self, root: str) -> KnownHistories | None:
        return _decode_crowd(crowd[1]) if (crowd := self._crowds.get(root)) else None

    def all_by(self, model: str) -> Iterator[Raw]:
        return (n.by_model[model] for n in self._readings.values() if model in n.by_model)

    def put(self, root: str, record: Envelope, now: float) -> News | None:
        """Returns None, and changes nothing, if something newer came before."""
        model, content = _split(record.content)
        newest = self._readings.get(root)
        known = newest.sequence if newest else self._withdrawals.get(root, (-1, 0))[0]
        if record.sequence < known:
            return None
        outdates_crowd = record.sequence >= self._crowds.get(root, (0, None))[0]
        if model == ANY_MODEL and content != _NONE:
            if record.sequence == known or not outdates_crowd:
                return None
            self._crowds[root] = record.sequence, content
            return "crowd"
        if outdates_crowd:
            self._crowds.pop(root, None)
        if content == _NONE:
            self._readings.pop(root, None)
            self._withdrawals[root] = record.sequence, now
            self._prune(now)
        else:
            others = newest.by_model if newest and known == record.sequence else {}
            self._readings[root] = _Newest(record.sequence, others | {model: content})
        return "posts"

    def _prune(self, now: float) -> None:
        if len(self._withdrawals) > self._prune_at:
            times = self._withdrawals.items()
            for root in [root for root, (_, time) in times if time < now - WITHDRAWAL_SECONDS]:
                del self._withdrawals[root]
            self._prune_at = 1024 + 2 * len(self._withdrawals)
