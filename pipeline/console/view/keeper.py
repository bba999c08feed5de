"""The view's file, and the one thread on which the view is used."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from pipeline.console.view.view import View
from pipeline.errors import UserError
from pipeline.settings import Settings
from pipeline.state.database import Database
from pipeline.state.folder import scratch_folder

CACHED_ROWS = 100_000
# Rewriting the file holds up every request, so it is followed by this many times as long a rest.
REST_PER_REWRITE = 100


class Keeper:
    def __init__(self, database: Database, thread: ThreadPoolExecutor, settings: Settings) -> None:
        self.is_ready = False
        """Whether the view has caught up with what there was at the start."""
        self.messages = 0
        self._database, self._thread, self._settings = database, thread, settings
        self._view = View(database)
        self._rested = 0.0

    async def use[Result](self, job: Callable[[View], Result]) -> Result:
        return await asyncio.wrap_future(self._thread.submit(self._run, job))

    async def update(self, job: Callable[[View], None], messages: int) -> None:
        await self.use(job)
        await self.use(lambda view: view.make_room(time.time()))
        self.messages += messages

    async def tidy(self) -> None:
        """Close idle cascades, and rid the file of what was erased."""
        before = time.time() - self._settings.retention_days * 86_400
        if_live = time.time() - self._settings.live_hours * 3600
        while await self.use(lambda view: view.close_idle(before, if_live)):
            pass
        await self.use(self._remove_traces)

    def _run[Result](self, job: Callable[[View], Result]) -> Result:
        try:
            return job(self._view)
        finally:
            if self._database.held > CACHED_ROWS:
                self._database.spill()

    def _remove_traces(self, view: View) -> None:
        if view.has_traces and (started := time.monotonic()) > self._rested:
            self._database.vacuum()
            view.has_traces = False
            rest = REST_PER_REWRITE * (time.monotonic() - started)
            self._rested = started + min(rest, self._settings.checkpoint_hours * 3600)


@contextmanager
def open_keeper(settings: Settings) -> Iterator[Keeper]:
    with scratch_folder(settings.state or settings.home / "state") as folder:
        database = Database(folder / "console.sqlite")
        try:
            with ThreadPoolExecutor(1) as thread:
                yield Keeper(database, thread, settings)
        except sqlite3.OperationalError as error:
            advice = f"If {folder.parent} is full, free some space or set `state`"
            raise UserError(f"{error}. {advice}") from error
        finally:
            database.delete()
