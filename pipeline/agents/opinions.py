"""Keeps each user's history of shares and labels, and sends it to the cascades they share."""

from collections.abc import Mapping

from msgspec import Raw
from msgspec.msgpack import Decoder

from models.ledger import ShareLedger
from models.opinions import NO_HISTORY
from pipeline import metrics
from pipeline.agents.agent import Agent
from pipeline.backlog import Cause
from pipeline.kafka.outbox import Outbox
from pipeline.kafka.records import Known, Labelled, OpinionChange, Shared
from pipeline.kafka.topology import CASCADE_INPUT, OPINIONS

_decode = Decoder(list[OpinionChange]).decode


class OpinionAgent(Agent):
    """Most users share one cascade, or only unlabelled ones. They cause no output."""

    stage = OPINIONS
    size_metric = metrics.USERS

    def __init__(self) -> None:
        super().__init__()
        self._ledger = ShareLedger()

    @property
    def size(self) -> int:
        return len(self._ledger)

    def apply(self, batch: Raw, cause: Cause, outbox: Outbox) -> int:
        changes = _decode(batch)
        for change in changes:
            if isinstance(change, Labelled):
                self._label(change, cause)
            else:
                self._share(change, cause, outbox)
        return len(changes)

    def flush(self, keys: Mapping[str, Cause], outbox: Outbox) -> None:
        for user in keys:
            for root in self._ledger.shared_by(user):
                known = Known(root, user, self._ledger.history(user, root))
                outbox.batch_for(CASCADE_INPUT, root).append(known)

    def _label(self, change: Labelled, cause: Cause) -> None:
        if self._ledger.set_label(change.root, change.label):
            for user in self._ledger.sharers_of(change.root):
                if len(self._ledger.shared_by(user)) > 1:
                    self._changed(user, cause)

    def _share(self, change: Shared, cause: Cause, outbox: Outbox) -> None:
        ledger, root = self._ledger, change.root
        for user in change.sharers:
            is_new = ledger.set_share(user, root, shared=True)
            if is_new and ledger.has_labelled_share(user) and len(ledger.shared_by(user)) > 1:
                self._changed(user, cause)
        for user in change.former_sharers:
            if ledger.set_share(user, root, shared=False):
                outbox.batch_for(CASCADE_INPUT, root).append(Known(root, user, NO_HISTORY))
                self._changed(user, cause)

    def _changed(self, user: str, cause: Cause) -> None:
        self.backlog.add(user, 1, len(self._ledger.shared_by(user)), cause)
