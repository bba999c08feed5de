"""Trains a candidate, stores it with its report, and makes it current if the gate agrees."""

import logging
from pathlib import Path

from msgspec.structs import replace

from models.card import ModelCard
from models.corpus import Corpus
from models.detector import Detector
from models.errors import ModelError
from models.retraining.candidate import Retraining, retrain
from models.storage import files_of
from models.text.encoder import TextEncoder
from pipeline.reports.files import report_files
from pipeline.reports.retraining import retraining_report
from pipeline.reports.terminal import print_report
from pipeline.scoring.loading import load_version
from pipeline.settings import Settings
from pipeline.store import ModelStore, new_version
from pipeline.workbench import bench_for

log = logging.getLogger(__name__)


def train_and_promote(corpus: Corpus, settings: Settings, vectors: Path) -> Retraining:
    store, bench = ModelStore(settings), bench_for(settings, vectors)
    history = store.history()
    rival, current = _served(history, settings, bench.encoder)
    candidate, result = retrain(corpus, current, bench)
    if result.decision.passed and store.history() != history:
        reason = "another model became current during the run"
        result = replace(result, decision=replace(result.decision, passed=False, reason=reason))

    card = ModelCard(new_version(), candidate.classes, bench.settings, ["the archive"])
    report = retraining_report(card.version, rival, result)
    facts = {"version": card.version, "current": rival, "window_days": settings.window_days}
    store.add(
        card.version, files_of(candidate, card) | report_files("report", report, result, facts)
    )
    if result.decision.passed:
        store.promote(card.version)
    print_report(report)
    print(f"\nReport  {store.folder / card.version}/report.html")
    return result


def _served(
    history: list[str], settings: Settings, encoder: TextEncoder
) -> tuple[str | None, Detector | None]:
    """The model that scorers use."""
    for version in history:
        try:
            return version, load_version(version, settings, encoder)
        except ModelError as error:
            if ModelStore(settings).is_intact(version):
                raise  # Scorers may well have it, so it must not be replaced unseen.
            log.warning("%s", error)
    return None, None
