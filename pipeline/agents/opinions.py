"""Keeps each user's history of shares and labels, and sends it to the cascades they share."""

from msgspec.msgpack import Decoder

from models.ledger import EXACT_SHARES, ShareLedger
from models.opinions import NO_HISTORY
from models.tables import Tables
from pipeline import metrics
from pipeline.agents.agent import Agent
from pipeline.backlog import Cause
from pipeline.kafka.outbox import Outbox
from pipeline.kafka.records import Envelope, Known, Labelled, OpinionChange
from pipeline.kafka.topology import CASCADE_INPUT, OPINIONS
from pipeline.pace import FOR_KNOCK_ON_EFFECTS, Patience

_decode = Decoder(list[OpinionChange]).decode


class OpinionAgent(Agent):
    """Most users share one cascade, or only unlabelled ones. They cause no output."""

    stage = OPINIONS
    size_metric = metrics.USERS
    is_repeatable = False

    def __init__(self, tables: Tables) -> None:
        super().__init__(tables)
        self._ledger = ShareLedger(tables)

    @property
    def size(self) -> int:
        return len(self._ledger)

    def apply(self, record: Envelope, cause: Cause, outbox: Outbox) -> int:
        changes, ledger = _decode(record.content), self._ledger
        moved: list[str] = []
        alone: list[tuple[str, str]] = []
        for change in changes:
            root = change.root
            if isinstance(change, Labelled):
                moved += ledger.set_label(root, change.label)
                continue
            for user in change.sharers:
                if ledger.set_share(user, root, shared=True):
                    moved.append(user)
                elif len(ledger.shared_by(user)) > EXACT_SHARES:
                    alone.append((user, root))
            for user in change.former_sharers:
                if ledger.set_share(user, root, shared=False):
                    moved.append(user)
                # This outranks a history on its way, in case the user shares the cascade again.
                alone.append((user, root))

        for user in moved:
            self.backlogs[FOR_KNOCK_ON_EFFECTS].add(user, 1, len(ledger.shared_by(user)), cause)
        for user, root in alone:
            self._tell(root, user, outbox)
        return len(changes)

    def flush(
        self, patience: Patience, key: str, cause: Cause, sequence: int, outbox: Outbox
    ) -> None:
        for root in self._ledger.shared_by(key):
            self._tell(root, key, outbox)

    def _tell(self, root: str, user: str, outbox: Outbox) -> None:
        is_sharer = root in self._ledger.shared_by(user)
        history = self._ledger.history(user, root) if is_sharer else NO_HISTORY
        outbox.batch_for(CASCADE_INPUT, root).append(Known(root, user, history))
