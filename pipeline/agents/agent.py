from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from msgspec import Raw
from prometheus_client import Gauge

from pipeline.backlog import Backlog, Cause
from pipeline.kafka.outbox import Outbox
from pipeline.kafka.topology import Stage


class Agent(ABC):
    """The state of one partition. It is a function of the batches applied, in their order."""

    stage: ClassVar[Stage]
    size_metric: ClassVar[Gauge]

    def __init__(self) -> None:
        self.backlog = Backlog()

    @property
    @abstractmethod
    def size(self) -> int:
        """This partition's part of `size_metric`."""

    @abstractmethod
    def apply(self, batch: Raw, cause: Cause, outbox: Outbox) -> int:
        """Take in a batch, and return its length. Costly output goes to the backlog instead."""

    def flush(self, keys: Mapping[str, Cause], outbox: Outbox) -> None:  # noqa: B027
        """Send the present state of these keys from the backlog."""
