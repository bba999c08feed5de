"""The scorer role: waits for a model, serves it, and changes to the next when one is current."""

import asyncio
import logging
from typing import TYPE_CHECKING

from models.errors import ModelError
from pipeline import metrics
from pipeline.kafka.cluster import Cluster
from pipeline.kafka.topology import PUBLISHER, SCORER
from pipeline.settings import Settings
from pipeline.store import ModelStore

if TYPE_CHECKING:
    from models.detector import Detector

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5


async def run_scorer_role(cluster: Cluster, settings: Settings) -> None:
    store = ModelStore(settings.home)
    if store.current() is None:
        log.warning(
            "No model yet. Cascades are assembled, and scored once you run `rumorline train DUMP`"
        )
        for stage in (SCORER, PUBLISHER):
            metrics.STAGE_READY.labels(stage.name).set(1)

    tried = None
    serving: asyncio.Task[None] | None = None
    async with asyncio.TaskGroup() as tasks:
        while True:
            if (version := store.current()) and version != tried:
                tried = version
                if detector := await _load(version, settings, has_fallback=serving is not None):
                    if serving:
                        serving.cancel()
                        await asyncio.wait([serving])
                    serving = tasks.create_task(_serve(cluster, detector, version, settings))
            await asyncio.sleep(POLL_SECONDS)


async def _load(version: str, settings: Settings, has_fallback: bool) -> "Detector | None":
    def load() -> "Detector":
        # Here and in `_serve`, so that torch is imported only once there is a model.
        from pipeline.scoring.loading import load_version

        return load_version(version, settings)

    try:
        return await asyncio.to_thread(load)
    except ModelError as error:
        if not has_fallback:
            raise
        log.error("Keeping the model in use: %s", error)
        return None


async def _serve(cluster: Cluster, detector: "Detector", version: str, settings: Settings) -> None:
    from pipeline.scoring.publisher import run_publisher
    from pipeline.scoring.scorer import run_scorer

    log.info("Scoring with model %s on %s", version, detector.fade.host.device)
    metrics.MODEL.labels(version).set(1)
    try:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(run_scorer(cluster, detector, version, settings))
            tasks.create_task(run_publisher(cluster, detector, version))
    finally:
        metrics.MODEL.labels(version).set(0)
