from abc import ABC, abstractmethod
from typing import ClassVar

from prometheus_client import Gauge

from models.tables import Tables
from pipeline.backlog import Backlog, Cause, earliest
from pipeline.kafka.outbox import Outbox
from pipeline.kafka.records import Envelope
from pipeline.kafka.topology import Stage
from pipeline.pace import PATIENCES, Patience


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

    def __init__(self, tables: Tables) -> None:
        self.backlogs = {patience: Backlog() for patience in PATIENCES}
        self._sequences = tables.rows("sequences", int)

    @property
    @abstractmethod
    def size(self) -> int:
        """This partition's part of `size_metric`."""

    @property
    def oldest_offset(self) -> int | None:
        """The first input offset whose work is not done."""
        return earliest(*(backlog.oldest_offset for backlog in self.backlogs.values()))

    def receive(self, record: Envelope, cause: Cause, outbox: Outbox) -> int:
        """Returns the number of changes in the record."""
        if record.sender is not None:
            if record.sequence < self._sequences.get(str(record.sender), 0):
                return 0
            self._sequences[str(record.sender)] = record.sequence
        return self.apply(record, cause, outbox)

    @abstractmethod
    def apply(self, record: Envelope, cause: Cause, outbox: Outbox) -> int:
        """Costly output goes to a backlog instead of the outbox."""

    def flush(  # noqa: B027
        self, patience: Patience, key: str, cause: Cause, sequence: int, outbox: Outbox
    ) -> None:
        """Send the present state of a key from that backlog."""

    def expire(self, before: float, outbox: Outbox) -> None:  # noqa: B027
        """Ask itself to drop what has been idle since then. The clock must not change state."""

    def lapse(self, before: float, outbox: Outbox) -> None:  # noqa: B027
        """The same, for what came from a live feed."""
