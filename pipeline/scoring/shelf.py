"""The publisher's stored state: each cascade's newest reading, whichever model is in use."""

from collections.abc import Iterator

from msgspec import Raw, Struct
from msgspec.msgpack import Decoder, encode

from models.tables import Tables
from pipeline.kafka.records import Envelope

# A withdrawal is remembered this long, against a reading that is still on its way.
WITHDRAWAL_SECONDS = 30 * 86_400

_NONE = Raw(encode(None))
_split = Decoder(tuple[str, Raw]).decode


class _Newest(Struct, array_like=True):
    sequence: int
    by_model: dict[str, Raw]
    """Left unopened, since a reading's layout goes with its model's format."""


class Shelf:
    def __init__(self, tables: Tables) -> None:
        self._readings = tables.rows("readings", _Newest)
        self._withdrawals = tables.rows("withdrawals", tuple[int, float])
        self._prune_at = 1024

    def __contains__(self, root: str) -> bool:
        return root in self._readings

    def get(self, root: str, model: str) -> Raw | None:
        return newest.by_model.get(model) if (newest := self._readings.get(root)) else None

    def all_by(self, model: str) -> Iterator[Raw]:
        return (n.by_model[model] for n in self._readings.values() if model in n.by_model)

    def put(self, root: str, record: Envelope, now: float) -> bool:
        """Returns False, and changes nothing, if a newer reading or withdrawal came before."""
        model, reading = _split(record.content)
        newest = self._readings.get(root)
        known = newest.sequence if newest else self._withdrawals.get(root, (0, 0))[0]
        if record.sequence < known:
            return False
        if reading == _NONE:
            self._readings.pop(root, None)
            self._withdrawals[root] = record.sequence, now
            self._prune(now)
        else:
            others = newest.by_model if newest and known == record.sequence else {}
            self._readings[root] = _Newest(record.sequence, others | {model: reading})
        return True

    def _prune(self, now: float) -> None:
        if len(self._withdrawals) > self._prune_at:
            times = self._withdrawals.items()
            for root in [root for root, (_, time) in times if time < now - WITHDRAWAL_SECONDS]:
                del self._withdrawals[root]
            self._prune_at = 1024 + 2 * len(self._withdrawals)
