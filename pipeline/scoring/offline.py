"""The verdicts that the stream would end with, without Kafka."""

import logging
from collections.abc import Mapping

from models.cascade import Cascade
from models.corpus import views_with_opinions
from models.detector import Detector
from models.judge import judge_all
from pipeline.scoring.loading import load_version
from pipeline.scoring.verdicts import to_verdict
from pipeline.settings import Settings
from topics.messages import Verdict

log = logging.getLogger(__name__)


def score_cascades(
    cascades: Mapping[str, Cascade], labels: Mapping[str, str], version: str, settings: Settings
) -> list[Verdict]:
    log.info("Scoring with model %s", version)
    return verdicts_by(load_version(version, settings), version, cascades, labels)


def verdicts_by(
    detector: Detector, version: str, cascades: Mapping[str, Cascade], labels: Mapping[str, str]
) -> list[Verdict]:
    views = [view for view in views_with_opinions(cascades, labels) if cascades[view.id].is_scored]
    judgements = judge_all(detector, detector.read_all(views))
    return [to_verdict(judgement, version, revision=0) for judgement in judgements]
