"""Notices a stage that has stopped making progress, even if its process is frozen."""

import time

from pipeline.errors import UserError
from pipeline.service.workers import Workers

LOOK_SECONDS = 2


class Watchdog:
    def __init__(self, workers: Workers, patience: float) -> None:
        self._workers = workers
        self._patience = patience
        self._looked = time.monotonic()
        self._beats: dict[str, float] = {}
        self._silence = dict.fromkeys(workers.stages, 0.0)

    def stalling(self) -> set[str]:
        """The roles that have used up a fifth of the patience."""
        return {stage.role for stage, time in self._silence.items() if time > self._patience / 5}

    def check(self) -> None:
        if (elapsed := time.monotonic() - self._looked) < LOOK_SECONDS:
            return
        self._looked += elapsed
        beats = self._workers.gauge("rumorline_progress_timestamp_seconds")
        for stage, silence in self._silence.items():
            has_beaten = beats.get(stage.name) != self._beats.get(stage.name)
            # Time in which this process did not run either, as on a laptop asleep, is not counted.
            self._silence[stage] = 0 if has_beaten else silence + min(elapsed, 2 * LOOK_SECONDS)
            if self._silence[stage] > self._patience:
                raise UserError(
                    f"the {stage.name} stage has made no progress for {self._patience:g} seconds: "
                    "check Kafka and the storage, and start `serve` again"
                )
        self._beats = beats
