"""The verdicts that the stream would end with, without Kafka."""

import logging
from collections.abc import Mapping

from models.cascade import Cascade
from models.corpus import views_with_opinions
from models.judge import Judge
from pipeline.scoring.loading import load_version
from pipeline.scoring.verdicts import to_verdict
from pipeline.settings import Settings
from topics.messages import Verdict

log = logging.getLogger(__name__)


def score_cascades(
    cascades: Mapping[str, Cascade], labels: Mapping[str, str], version: str, settings: Settings
) -> list[Verdict]:
    detector = load_version(version, settings)
    views = views_with_opinions(cascades, labels)
    log.info("Scoring %s cascades with model %s", f"{len(views):,}", version)
    readings = []
    for start in range(0, len(views), settings.batch_size):
        batch = views[start : start + settings.batch_size]
        readings += detector.read(batch, detector.embed(batch))
    judge = Judge(detector)
    judgements = sorted(judge.judge(judge.update(readings)), key=lambda found: found.reading.id)
    return [to_verdict(judgement, version, revision=0) for judgement in judgements]
