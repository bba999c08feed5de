import logging
from collections.abc import Iterable, Mapping
from itertools import batched
from pathlib import Path

from models.corpus import assemble
from pipeline.commands.io import check_writable, load_large_dump, output, write_verdicts
from pipeline.dumps.large import LargeDump
from pipeline.dumps.placed import Placed
from pipeline.nodes import to_node
from pipeline.settings import Settings
from pipeline.store import ModelStore
from topics.messages import Verdict

log = logging.getLogger(__name__)

HELD_POSTS = 1_000_000
"""Up to this many are assembled in memory, which is faster."""
VIEWS_AT_ONCE = 256


def score(path: Path, with_labels: bool, out: Path | None, settings: Settings) -> None:
    check_writable(out)
    version = ModelStore(settings).served()
    with load_large_dump(path, settings) as dump:
        labels = dict(dump.latest_labels()) if with_labels else {}
        scorer = _in_memory if len(dump.posts) <= HELD_POSTS else _from_disk
        verdicts = scorer(dump, labels, version, settings)
    with output(out) as file:
        write_verdicts(verdicts, file)


def _in_memory(
    dump: LargeDump, labels: Mapping[str, str], version: str, settings: Settings
) -> Iterable[Verdict]:
    from pipeline.scoring.offline import score_cascades  # After the checks: it imports torch.

    cascades = assemble(map(to_node, dump.posts.in_any_order()))
    return score_cascades(cascades, labels, version, settings)


def _from_disk(
    dump: LargeDump, labels: Mapping[str, str], version: str, settings: Settings
) -> Iterable[Verdict]:
    """Of each cascade only its reading is kept, since a verdict depends on those of its event."""
    from models.judge import judge_all
    from pipeline.scoring.loading import load_version
    from pipeline.scoring.verdicts import to_verdict

    log.info("Scoring with model %s", version)
    detector, readings = load_version(version, settings), []
    for batch in batched(Placed(dump).views(labels), VIEWS_AT_ONCE, strict=False):
        readings += detector.read_all(batch)
    return (to_verdict(found, version, revision=0) for found in judge_all(detector, readings))
