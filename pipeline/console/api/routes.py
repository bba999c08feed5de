"""The API's routes. Each docstring is that operation's summary in the description."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus

from models.classes import FOUR_CLASSES
from pipeline.console.api import answers
from pipeline.console.api.endpoint import Endpoint, RefusalError
from pipeline.console.api.questions import About, Filters, NewLabel, Paged, Sorted, Undo
from pipeline.console.health import HealthCheck
from pipeline.console.labeller import Labeller
from pipeline.console.nights import list_models
from pipeline.console.view import dossiers, listings
from pipeline.console.view.keeper import Keeper
from pipeline.console.view.view import View
from pipeline.starter import is_starter
from pipeline.store import ModelStore

SUGGESTIONS = 20


@dataclass(frozen=True)
class Api:
    keeper: Keeper
    labeller: Labeller
    store: ModelStore
    health_check: HealthCheck
    is_practice: bool
    wants_four_classes: bool
    """Even while the model has two, as the starter does. Else its labels would never have more."""

    def endpoints(self) -> list[Endpoint]:
        return [
            Endpoint("GET", "/api/status", self.status),
            Endpoint("GET", "/api/queue", self.queue),
            Endpoint("GET", "/api/events", self.events),
            Endpoint("GET", "/api/suggestions", self.suggestions),
            Endpoint("GET", "/api/cascade", self.cascade),
            Endpoint("GET", "/api/spread", self.spread),
            Endpoint("GET", "/api/account", self.account),
            Endpoint("POST", "/api/label", self.label),
            Endpoint("POST", "/api/undo", self.undo),
            Endpoint("GET", "/api/models", self.models),
            Endpoint("GET", "/api/health", self.health),
        ]

    async def status(self) -> answers.Status:
        """Whether the view is ready, and whether it has changed."""
        return await self.keeper.use(
            lambda view: answers.Status(
                ready=self.keeper.is_ready,
                messages=self.keeper.messages,
                cascades=len(view.verdicts),
                classes=view.verdicts.classes,
                labels=FOUR_CLASSES if self.wants_four_classes else view.verdicts.classes,
                starter=is_starter(view.verdicts.model),
                practice=self.is_practice,
            )
        )

    async def queue(self, asked: Sorted) -> answers.Queue:
        """The cascades that have a verdict."""
        return await self._find(listings.queue, asked)

    async def events(self, asked: Paged) -> answers.Events:
        """The same cascades by event, in order of their summed priority."""
        return await self._find(listings.events, asked)

    async def suggestions(self, asked: Filters) -> list[answers.Suggestion]:
        """The cascades whose label would remove the most uncertainty from other crowds."""
        # One at a time, so that other requests get their turns.
        roots = await self._find(listings.candidates, asked)
        found = [await self._find(listings.suggestion, root) for root in roots]
        return sorted(found, key=lambda suggestion: -suggestion.removes)[:SUGGESTIONS]

    async def cascade(self, asked: About) -> answers.Dossier:
        """A cascade's verdict, with its history, evidence and labels."""
        return await self._find(dossiers.dossier, asked.id)

    async def spread(self, asked: About) -> answers.Spread:
        """A cascade's earliest posts, as a tree."""
        return await self._find(dossiers.spread, asked.id)

    async def account(self, asked: About) -> answers.Account:
        """An account's opinion, and the labels that it rests on."""
        return await self._find(dossiers.account, asked.id)

    async def label(self, asked: NewLabel) -> answers.GivenLabel:
        """Send a label to `labels`."""
        return await self.labeller.give(await self._find(dossiers.dossier, asked.id), asked)

    async def undo(self, asked: Undo) -> answers.GivenLabel:
        """Restore the label that a cascade had before this one."""
        return await self.labeller.undo(await self._find(dossiers.dossier, asked.id), asked)

    async def models(self) -> answers.Models:
        """Each model with its night's report, and how verdicts agreed with later labels."""
        serving, agreement = await self.keeper.use(
            lambda view: (view.verdicts.model, listings.agreement(view))
        )
        return answers.Models(await asyncio.to_thread(list_models, self.store, serving), agreement)

    async def health(self) -> answers.Health:
        """How far behind each stage is, and how the last retraining ended."""
        return await self.health_check.look()

    async def _find[Asked, Found](
        self, look_up: Callable[[View, Asked], Found], asked: Asked
    ) -> Found:
        # Half-way through, the view may hold a post whose deletion it has yet to read.
        if not self.keeper.is_ready:
            raise RefusalError(HTTPStatus.SERVICE_UNAVAILABLE, "the view is still being rebuilt")
        return await self.keeper.use(lambda view: look_up(view, asked))
