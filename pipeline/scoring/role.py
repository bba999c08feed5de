"""The scorer role: waits for a model, serves it, and changes to the next when one is current."""

import asyncio
import logging
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from cachetools import TTLCache

from models.errors import ModelError
from pipeline import metrics
from pipeline.kafka.cluster import Cluster
from pipeline.kafka.topology import PUBLISHER, SCORER
from pipeline.settings import Settings
from pipeline.storage import StorageError
from pipeline.store import ModelStore

if TYPE_CHECKING:
    from models.detector import Detector

log = logging.getLogger(__name__)

POLL_SECONDS = 1.0
RETRY_SECONDS = 60


async def run_scorer_role(cluster: Cluster, folder: Path) -> None:
    choice = _Choice(cluster.settings)
    if not (detector := await asyncio.to_thread(choice.take_new_model)):
        log.warning(
            "No model yet. Cascades are assembled, and scored once you run `rumorline train DUMP`"
        )
        for stage in (SCORER, PUBLISHER):
            metrics.STAGE_READY.labels(stage.name).set(1)

    serving: asyncio.Task[None] | None = None
    async with asyncio.TaskGroup() as tasks:
        while True:
            if detector:
                if serving:
                    serving.cancel()
                    await asyncio.wait([serving])
                serving = tasks.create_task(_serve(cluster, detector, choice.version, folder))
            await asyncio.sleep(POLL_SECONDS)
            detector = await asyncio.to_thread(choice.take_new_model)


class _Choice:
    """Follows the store: its current model or, if that is refused, the last one before it.

    While the store is empty, it takes the starter model.
    """

    def __init__(self, settings: Settings) -> None:
        self.store = ModelStore(settings)
        self.version = ""
        self._settings = settings
        self._complaints: TTLCache[str, Exception] = TTLCache(1000, RETRY_SECONDS)
        """By version, or by "" for the store itself."""

    def take_new_model(self) -> Detector | None:
        """A failure is raised only if there is no model to go on with."""
        try:
            history = self.store.history()
            servable = history or self.store.servable()
            newer = takewhile(lambda version: version != self.version, servable)
            detector = next(filter(None, map(self._try, newer)), None)
        except StorageError as error:
            if not self.version:
                raise
            self._complain("", error)
            return None
        if history and not self.version:
            raise ModelError("no stored model can be served: run `rumorline train DUMP`")
        metrics.MODEL_REFUSED.set(bool(history) and history[0] != self.version)
        return detector

    def _try(self, version: str) -> Detector | None:
        # Here and in `_serve`, so that torch is imported only once there is a model.
        from pipeline.scoring.loading import load_version

        if version in self._complaints:
            return None
        try:
            detector, self.version = load_version(version, self._settings), version
        except ModelError as error:
            self._complain(version, error)
            return None
        return detector

    def _complain(self, subject: str, error: Exception) -> None:
        if subject not in self._complaints:
            log.error("%s%s", f"Keeping model {self.version}: " if self.version else "", error)
            self._complaints[subject] = error


async def _serve(cluster: Cluster, detector: Detector, version: str, folder: Path) -> None:
    from pipeline.scoring.publisher import run_publisher
    from pipeline.scoring.scorer import run_scorer

    log.info("Scoring with model %s on %s", version, detector.fade.host.device)
    metrics.MODEL.labels(version).set(1)
    try:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(run_scorer(cluster, detector, version))
            tasks.create_task(run_publisher(cluster, detector, version, folder))
    finally:
        metrics.MODEL.labels(version).set(0)
