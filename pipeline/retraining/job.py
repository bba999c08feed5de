"""One run of `retrain`."""

import logging
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec.structs import replace

from models.errors import TooFewLabelsError
from models.text.saved import drop_unused
from pipeline.archive.window import Catalogue, read_catalogue
from pipeline.retraining.status import Status, read_status, write_status
from pipeline.settings import Settings
from pipeline.storage import StorageError, open_storage

log = logging.getLogger(__name__)


def run_once(settings: Settings, force: bool) -> None:
    """Having nothing to learn from is no failure."""
    storage = open_storage(settings)
    last, started = read_status(storage), time.time()
    vectors = settings.cache / "vectors" / sha256(str(storage).encode()).hexdigest()[:12]
    try:
        status = _run(settings, last, force, vectors)
    except TooFewLabelsError as error:
        print(f"Nothing changed: {error}.")
        status = replace(last, outcome="skipped")
    except Exception:
        with suppress(StorageError):
            write_status(replace(last, outcome="failed"), storage)
        raise
    if status.outcome != "unchanged":
        drop_unused(vectors, started)  # Those of deleted posts among them.
    write_status(replace(status, succeeded=time.time()), storage)


def _run(settings: Settings, last: Status, force: bool, vectors: Path) -> Status:
    started, archive = time.monotonic(), open_storage(settings) / "archive"
    log.info("Reading %s", archive)
    catalogue = read_catalogue(archive)
    if not catalogue.labels:
        raise TooFewLabelsError(
            f"{archive} has no labelled cascade. `rumorline serve` archives posts and labels"
        )
    inputs = _digest(catalogue, settings)
    if inputs == last.inputs and not force:
        print("Nothing changed: there are no new labels or deletions since the last run.")
        return replace(last, outcome="unchanged")

    from pipeline.retraining.promotion import train_and_promote  # After the checks: it is heavy.

    result = train_and_promote(catalogue.window(settings), settings, vectors)
    return Status(
        outcome="promoted" if result.decision.passed else "rejected",
        seconds=time.monotonic() - started,
        inputs=inputs,
        accuracy={
            part: {model: scores.accuracy.value for model, scores in by_model.items()}
            for part, by_model in result.scores.items()
        },
        drift=result.drift,
    )


def _digest(catalogue: Catalogue, settings: Settings) -> str:
    latest = sorted({said.id: (said.label, said.event) for said in catalogue.labels}.items())
    choices = settings.for_training(), settings.window_days, settings.classes
    return sha256(msgspec.msgpack.encode((latest, catalogue.erasures, choices))).hexdigest()
