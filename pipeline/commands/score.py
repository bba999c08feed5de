import logging
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from models.cascade import CascadeView
from pipeline.commands.io import check_writable, load_large_dump, output, write_verdicts
from pipeline.dumps.placed import Placed
from pipeline.settings import Settings
from pipeline.store import ModelStore
from topics.messages import Verdict

log = logging.getLogger(__name__)

VIEWS_AT_ONCE = 256


def score(path: Path, with_labels: bool, out: Path | None, settings: Settings) -> None:
    check_writable(out)
    version = ModelStore(settings).served()
    with load_large_dump(path, settings) as dump:
        views = Placed(dump).views(dump.latest_labels() if with_labels else ())
        verdicts = _verdicts(views, version, settings)
    with output(out) as file:
        write_verdicts(verdicts, file)


def _verdicts(views: Iterator[CascadeView], version: str, settings: Settings) -> Iterator[Verdict]:
    """Of each view only its reading is kept, since a verdict depends on the others of its event."""
    # After the checks: these import torch.
    from models.judge import judge_all
    from pipeline.scoring.loading import load_version
    from pipeline.scoring.verdicts import to_verdict

    log.info("Scoring with model %s", version)
    detector, readings = load_version(version, settings), []
    while batch := list(islice(views, VIEWS_AT_ONCE)):
        readings += detector.read_all(batch)
    return (to_verdict(found, version, revision=0) for found in judge_all(detector, readings))
