"""The internal topics, and the stages that read each topic."""

from dataclasses import dataclass

from topics.catalog import HOUR_MS, LABELS, POSTS, PUBLIC_TOPICS, Topic

MAX_RECORD_BYTES = 16 << 20

# Kafka frees only whole segments, so short ones let deleted posts go soon.
_INTERNAL = {
    "cleanup.policy": "delete",
    "max.message.bytes": str(MAX_RECORD_BYTES),
    "retention.bytes": "-1",
    "segment.ms": str(HOUR_MS),
}
# Records stay until a checkpoint makes them needless, however long that takes.
_KEPT = _INTERNAL | {"retention.ms": "-1"}
# What expires unread is made again.
_BRIEF = _INTERNAL | {"retention.ms": str(12 * HOUR_MS)}

ROOT_INPUT = Topic("rumorline-roots-input", _KEPT, ordered=True)
CASCADE_INPUT = Topic("rumorline-cascades-input", _KEPT)
OPINION_INPUT = Topic("rumorline-opinions-input", _KEPT)
SNAPSHOTS = Topic("rumorline-snapshots", _BRIEF)
READINGS = Topic("rumorline-readings", _KEPT, ordered=True)
ARCHIVED = Topic("rumorline-archived", _BRIEF, ordered=True)
REDRIVEN = Topic("rumorline-redriven", {"cleanup.policy": "compact"}, ordered=True)

CHECKPOINTS = {
    ROOT_INPUT: Topic("rumorline-roots-checkpoints", _KEPT, ordered=True),
    CASCADE_INPUT: Topic("rumorline-cascades-checkpoints", _KEPT),
    OPINION_INPUT: Topic("rumorline-opinions-checkpoints", _KEPT),
    READINGS: Topic("rumorline-publisher-checkpoints", _KEPT, ordered=True),
}
INTERNAL_TOPICS = (*CHECKPOINTS, *CHECKPOINTS.values(), SNAPSHOTS, ARCHIVED, REDRIVEN)
ALL_TOPICS = (*PUBLIC_TOPICS, *INTERNAL_TOPICS)


@dataclass(frozen=True)
class Stage:
    """One consumer group. It commits an offset only when all work from before it is in Kafka."""

    name: str
    role: str
    inputs: tuple[Topic, ...]


INTAKE = Stage("intake", "intake", (POSTS, LABELS))
ROOTS = Stage("roots", "intake", (ROOT_INPUT,))
CASCADES = Stage("cascades", "cascades", (CASCADE_INPUT,))
OPINIONS = Stage("opinions", "opinions", (OPINION_INPUT,))
SCORER = Stage("scorer", "scorer", (SNAPSHOTS,))
PUBLISHER = Stage("publisher", "scorer", (READINGS,))
ARCHIVER = Stage("archiver", "archiver", (POSTS, LABELS))
ERASER = Stage("eraser", "archiver", (ARCHIVED,))
AUDITOR = Stage("auditor", "archiver", (LABELS,))

STAGES = (INTAKE, ROOTS, CASCADES, OPINIONS, SCORER, PUBLISHER, ARCHIVER, ERASER, AUDITOR)
ROLES = tuple(dict.fromkeys(stage.role for stage in STAGES))
