"""One role in a process of its own: `python -m pipeline.service.worker ROLE`."""

import asyncio
import logging
import signal
import sqlite3
import sys
import threading
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path

import uvloop
from aiokafka.errors import KafkaError

from pipeline import metrics
from pipeline.agents.app import run_agent
from pipeline.agents.cascades import CascadeAgent
from pipeline.agents.intake import run_intake
from pipeline.agents.opinions import OpinionAgent
from pipeline.agents.roots import RootAgent
from pipeline.kafka.cluster import Cluster, connect, fetch_partitions_together
from pipeline.kafka.pulse import take_pulses
from pipeline.kafka.topology import STAGES
from pipeline.processes import collect_garbage_rarely
from pipeline.reporting import EXPECTED_ERRORS, start_logging
from pipeline.scoring.auditor import run_auditor
from pipeline.scoring.role import run_scorer_role
from pipeline.settings import Settings, load_settings
from pipeline.state.folder import scratch_folder
from pipeline.storage import open_storage

log = logging.getLogger(__name__)

# Then SIGALRM ends the process. That is safe: what is not committed is delivered again.
EXIT_SECONDS = 4


def jobs_of(role: str, cluster: Cluster, folder: Path) -> list[Coroutine[None, None, None]]:
    match role:
        case "intake":
            return [run_intake(cluster), run_agent(RootAgent, cluster, folder)]
        case "cascades":
            return [run_agent(CascadeAgent, cluster, folder)]
        case "opinions":
            return [run_agent(OpinionAgent, cluster, folder)]
        case "archiver":
            # No other role needs Arrow.
            from pipeline.archive.eraser import run_eraser
            from pipeline.archive.role import run_archiver

            archive = open_storage(cluster.settings) / "archive"
            return [
                run_archiver(cluster, archive),
                run_eraser(cluster, archive),
                run_auditor(cluster),
            ]
        case _:
            return [run_scorer_role(cluster, folder)]


async def run_role(role: str, settings: Settings, folder: Path) -> None:
    """Runs until SIGTERM, or until any of its jobs fails."""
    async with connect(settings) as cluster, asyncio.TaskGroup() as tasks:
        stages = [stage for stage in STAGES if stage.role == role]
        for job in (*jobs_of(role, cluster, folder), take_pulses(cluster, stages)):
            tasks.create_task(_reporting_failure(job, folder))
        while True:
            metrics.HEARTBEAT.labels(role).set_to_current_time()
            await asyncio.sleep(1)


async def _reporting_failure(job: Coroutine[None, None, None], folder: Path) -> None:
    """Report at once, since the other jobs may hang while they stop."""
    try:
        await job
    except Exception as error:
        cause: BaseException = error
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        _begin_exit()
        line = _explain(cause, folder)
        log.error("%s", line or cause, exc_info=None if line else cause)
        raise


def _begin_exit() -> None:
    signal.alarm(EXIT_SECONDS)
    # Clients that are stopped while Kafka is away, or while they connect, complain at length.
    logging.getLogger("asyncio").disabled = True


def _report_thread(failure: threading.ExceptHookArgs) -> None:
    # Faust's consumer thread ends with this when it is stopped while Kafka is away.
    if failure.exc_type is not asyncio.CancelledError:
        log.error("A thread failed", exc_info=failure.exc_value)


def _explain(error: BaseException, folder: Path) -> str | None:
    """None for a bug, which gets a traceback."""
    if isinstance(error, KafkaError):
        return f"Kafka failed: {' '.join(str(error).split())}"
    if isinstance(error, sqlite3.DatabaseError | OSError):
        return f"{error}. If {folder.parent} is full, free some space or set `state`"
    if isinstance(error, MemoryError):
        return "out of memory: give the role more, or add workers"
    return str(error) if isinstance(error, EXPECTED_ERRORS) else None


async def _until_terminated(job: Coroutine[None, None, None]) -> None:
    task = asyncio.create_task(job)

    def terminate() -> None:
        _begin_exit()
        task.cancel()

    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, terminate)
    with suppress(asyncio.CancelledError):
        await task


def main(role: str) -> None:
    start_logging(role)
    threading.excepthook = _report_thread
    collect_garbage_rarely()
    fetch_partitions_together()
    try:
        settings = load_settings()
        with scratch_folder(settings.state or settings.home / "state") as folder:
            uvloop.run(_until_terminated(run_role(role, settings, folder)))
    except ExceptionGroup:
        sys.exit(1)
    except (*EXPECTED_ERRORS, KafkaError, OSError) as error:
        sys.exit(f"[{role}] {error}")


if __name__ == "__main__":
    main(sys.argv[1])
