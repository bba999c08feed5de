from abc import ABC, abstractmethod
from typing import ClassVar

from prometheus_client import Gauge

from models.tables import Tables
from pipeline.backlog import Backlog, Cause
from pipeline.kafka.outbox import Outbox
from pipeline.kafka.records import Envelope
from pipeline.kafka.topology import Stage
from pipeline.pace import FOR_POSTS, Patience


class Agent(ABC):
    """The state of one partition. It is a function of the records applied, in their order.

    So two workers with the same partition say the same things, and the one that is behind, be it
    a successor or a worker that was paused, must only be kept from undoing what is newer:

    - Where `is_repeatable`, `apply` gives each key's net change, and receivers drop a record whose
      sequence is below the highest from that partition.
    - Output that depends on timing, as all of `flush` does, is versioned key by key.
    """

    stage: ClassVar[Stage]
    size_metric: ClassVar[Gauge]
    is_repeatable: ClassVar[bool] = True
    patience: ClassVar[Patience] = FOR_POSTS

    def __init__(self, tables: Tables) -> None:
        self.backlog = Backlog()
        self._sequences = tables.rows("sequences", int)

    @property
    @abstractmethod
    def size(self) -> int:
        """This partition's part of `size_metric`."""

    def receive(self, record: Envelope, cause: Cause, outbox: Outbox) -> int:
        """Returns the number of changes in the record."""
        if record.sender is not None:
            if record.sequence < self._sequences.get(str(record.sender), 0):
                return 0
            self._sequences[str(record.sender)] = record.sequence
        return self.apply(record, cause, outbox)

    @abstractmethod
    def apply(self, record: Envelope, cause: Cause, outbox: Outbox) -> int:
        """Costly output goes to the backlog instead of the outbox."""

    def flush(self, key: str, cause: Cause, sequence: int, outbox: Outbox) -> None:  # noqa: B027
        """Send the present state of a key from the backlog."""

    def expire(self, before: float, outbox: Outbox) -> None:  # noqa: B027
        """Ask itself to drop what has been idle since then. The clock must not change state."""
