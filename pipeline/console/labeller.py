"""Sends the analyst's labels to the `labels` topic."""

import asyncio
import time
from dataclasses import dataclass
from http import HTTPStatus

from aiokafka import AIOKafkaProducer

from models.classes import class_of
from pipeline.archive.tables import Row
from pipeline.console.api.answers import Dossier, GivenLabel
from pipeline.console.api.endpoint import RefusalError
from pipeline.console.api.questions import NewLabel, Undo
from pipeline.console.view.keeper import Keeper
from pipeline.console.view.labels import as_given
from topics.codec import encode
from topics.messages import Label, LabelName

SEND_SECONDS = 10
QUOTED_LENGTH = 1000


@dataclass(frozen=True)
class Labeller:
    producer: AIOKafkaProducer
    topic: str
    keeper: Keeper

    async def give(self, cascade: Dossier, asked: NewLabel) -> GivenLabel:
        classes = tuple(cascade.history[-1].probabilities)
        if asked.label and not class_of(asked.label, classes):
            reason = f"this deployment's classes are {', '.join(classes)}"
            raise RefusalError(HTTPStatus.BAD_REQUEST, reason)
        return await self._send(cascade, asked.label, asked.by, asked.reason)

    async def undo(self, cascade: Dossier, asked: Undo) -> GivenLabel:
        """A topic only grows, so the earlier label is given again, in the undoer's name."""
        offsets = [given.offset for given in cascade.labels]
        if asked.offset not in offsets:
            raise RefusalError(HTTPStatus.NOT_FOUND, "this cascade has no label at that offset")
        undone, *earlier = cascade.labels[offsets.index(asked.offset) :]
        if undone.label != cascade.labels[0].label:
            raise RefusalError(HTTPStatus.CONFLICT, "the label has been changed since")
        if not earlier or not (old := earlier[0]).label:
            return await self._send(cascade, None, asked.by, "Undone")
        reason = f"Undone, back to the label by {old.by or 'an unnamed source'}"
        reason += f": {old.reason}" if old.reason else ""
        return await self._send(cascade, old.label, asked.by, reason[:QUOTED_LENGTH])

    async def _send(
        self, cascade: Dossier, name: LabelName | None, by: str, reason: str
    ) -> GivenLabel:
        # The event that an earlier label named still holds for training.
        event = cascade.labels[0].event if cascade.labels else None
        label = Label(cascade.entry.id, name, by=by, reason=reason, event=event)
        now = int(time.time() * 1000)
        try:
            async with asyncio.timeout(SEND_SECONDS):
                sent = await self.producer.send_and_wait(
                    self.topic, encode(label), label.id.encode(), timestamp_ms=now
                )
        except TimeoutError:
            why = "Kafka has not confirmed the label. It may yet arrive: look before you repeat it"
            raise RefusalError(HTTPStatus.SERVICE_UNAVAILABLE, why) from None
        # So that the next request sees it, without waiting for the feed.
        row = Row(label, sent.timestamp, sent.offset)
        await self.keeper.update(lambda view: view.add_input([row]), 1)
        return as_given(label, sent.timestamp / 1000, sent.offset)
