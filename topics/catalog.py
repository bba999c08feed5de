"""The public topics: their names, partitioning and cleanup."""

from collections.abc import Mapping
from dataclasses import dataclass, field

HOUR_MS = 3_600_000


@dataclass(frozen=True, eq=False)
class Topic:
    name: str
    config: Mapping[str, str] = field(default_factory=dict)
    ordered: bool = False
    """Whether it has one partition, because its readers need one order of all its messages."""


POSTS = Topic("posts")
LABELS = Topic("labels", ordered=True)
VERDICTS = Topic(
    "verdicts",
    # The lag bounds how long a replaced verdict, which may name an erased account, is kept.
    {
        "cleanup.policy": "compact",
        "max.compaction.lag.ms": str(24 * HOUR_MS),
        "segment.bytes": str(64 << 20),
    },
)
DEAD_LETTERS = Topic("dead-letters", {"max.message.bytes": str(4 << 20)}, ordered=True)

PUBLIC_TOPICS = (POSTS, LABELS, VERDICTS, DEAD_LETTERS)
