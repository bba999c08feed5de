"""How far behind each stage is, and waiting until the input so far has passed through all."""

import asyncio
import logging
import time

from aiokafka import TopicPartition

from pipeline.errors import UserError
from pipeline.kafka.cluster import Cluster
from pipeline.kafka.topology import (
    ARCHIVER,
    AUDITOR,
    CASCADES,
    ERASER,
    INTAKE,
    OPINIONS,
    PUBLISHER,
    ROOTS,
    SCORER,
    Stage,
)
from pipeline.store import ModelStore

log = logging.getLogger(__name__)

# Opinions flow back into cascades, and cause no further opinions.
ASSEMBLY = (INTAKE, ROOTS, CASCADES, OPINIONS, CASCADES)
# A scorer with a new model first asks for every cascade again.
SCORING = (SCORER, CASCADES, SCORER, PUBLISHER)
REPORT_SECONDS = 5


async def lag(
    cluster: Cluster, stage: Stage, store: ModelStore, ends: dict[TopicPartition, int] | None = None
) -> int:
    """How many records before `ends` (by default, the present ends) the stage has to finish."""
    ends = ends or await cluster.ends(*stage.inputs)
    committed = await cluster.committed(stage)
    if stage.role == SCORER.role:
        # What an earlier model scored, or none did, has to be scored even if it has expired.
        done, models = dict.fromkeys(ends, 0), {model for _, model in committed.values()}
    else:
        done, models = await cluster.starts(list(ends)), set()
    superseded = {model for model in models if await asyncio.to_thread(store.is_superseded, model)}
    for partition, (offset, model) in committed.items():
        if partition in done and model not in superseded:
            done[partition] = max(offset, done[partition])
    return sum(max(0, end - done[partition]) for partition, end in ends.items())


async def drain(cluster: Cluster, store: ModelStore, patience: float) -> None:
    """Wait for each stage in turn. Input that arrives meanwhile does not prolong the wait."""
    for stage in ASSEMBLY:
        await _catch_up(cluster, stage, store, patience)
    # A deployment need not have an archiver.
    if await cluster.committed(ARCHIVER):
        for stage in (ARCHIVER, ERASER, AUDITOR):
            await _catch_up(cluster, stage, store, patience)
    # A scorer on another machine may have a model, and has then committed offsets.
    if not store.servable() and not await cluster.committed(SCORER):
        log.warning(
            "Cascades are assembled, but no model can score them: run `rumorline train DUMP`"
        )
        return
    for stage in SCORING:
        await _catch_up(cluster, stage, store, patience)


async def _catch_up(cluster: Cluster, stage: Stage, store: ModelStore, patience: float) -> None:
    ends = await cluster.ends(*stage.inputs)
    last_state = None
    progressed = reported = time.monotonic()
    while behind := await lag(cluster, stage, store, ends):
        # The eraser's offset stands still while it sweeps or rests, but its note changes.
        state = behind, await cluster.committed(stage) if stage is ERASER else None
        now = time.monotonic()
        if state != last_state:
            last_state, progressed = state, now
        if now - progressed > patience:
            raise UserError(
                f"the {stage.role} role has made no progress for {patience:g} seconds, with "
                f"{behind:,} records left in {' and '.join(map(cluster.name, stage.inputs))}: "
                "is `rumorline serve` running it?"
            )
        if now - reported > REPORT_SECONDS:
            log.info("Waiting for %s: %s records to go", stage.name, f"{behind:,}")
            reported = now
        await asyncio.sleep(0.1)
