"""The pipeline's health, as the broker and the storage show it."""

import asyncio
import time
from collections.abc import Sequence
from datetime import UTC, datetime

from pipeline.console.api.answers import Health, StageHealth
from pipeline.kafka.cluster import Cluster
from pipeline.kafka.drain import lag
from pipeline.kafka.topology import Stage
from pipeline.retraining.status import read_status
from pipeline.storage import open_storage
from pipeline.store import ModelStore
from topics.catalog import DEAD_LETTERS

ANSWER_SECONDS = 10


class HealthCheck:
    def __init__(self, cluster: Cluster, store: ModelStore, stages: Sequence[Stage]) -> None:
        self._cluster, self._store, self._stages = cluster, store, stages
        self._storage = open_storage(cluster.settings)
        self._waiting: dict[Stage, tuple[object, float]] = {}
        """Each stage's committed offsets (None without work), and when they were first seen."""

    async def look(self) -> Health:
        async with asyncio.timeout(ANSWER_SECONDS):
            stages = [await self._look_at(stage) for stage in self._stages]
            start, end = await self._cluster.span(self._cluster.partitions(DEAD_LETTERS)[0])
            status = await asyncio.to_thread(read_status, self._storage)
        retrained = datetime.fromtimestamp(status.succeeded, UTC) if status.succeeded else None
        return Health(stages, end - start, status.outcome, retrained)

    async def _look_at(self, stage: Stage) -> StageHealth:
        behind = await lag(self._cluster, stage, self._store)
        offsets, now = await self._cluster.committed(stage) if behind else None, time.monotonic()
        if stage not in self._waiting or self._waiting[stage][0] != offsets:
            self._waiting[stage] = offsets, now
        patience = self._cluster.settings.stall_seconds / 5  # As `/readyz` has.
        is_stuck = behind > 0 and now - self._waiting[stage][1] > patience
        return StageHealth(stage.name, behind, is_stuck)
