"""Post to verdict: Rumorline and two other stacks in turn, each checked against `score`."""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from benchmarks.data import slice_of
from benchmarks.peers import peer
from benchmarks.results import Lap, compare
from benchmarks.rig import RUMORLINE, Command, Pipeline, Rig
from benchmarks.usage import metered
from pipeline.dumps.dump import Dump
from pipeline.errors import UserError
from pipeline.kafka.client import on_cluster
from pipeline.scoring.offline import score_cascades
from pipeline.store import ModelStore
from topics.catalog import VERDICTS
from topics.messages import Verdict

log = logging.getLogger(__name__)

LAST_VERDICT_SECONDS = 60


@dataclass(frozen=True)
class Contestant:
    name: str
    commands: Sequence[Command]
    step: int = 1
    """It gets one cascade in this many."""
    tolerance: float = 0.005
    """For the mean difference in probabilities."""


def _plain(name: str, *first: str) -> Contestant:
    commands = [peer("plain", stage) for stage in (*first, "opinions", "scorer")]
    # Its encoder is in fp32, and that of `score` in int8.
    return Contestant(name, commands, step=2, tolerance=0.03)


def _quix(name: str, *first: str) -> Contestant:
    commands = [peer("quix", stage) for stage in (*first, "opinions")]
    return Contestant(name, [*commands, [RUMORLINE, "serve", "--only", "scorer"]])


# No peer keeps an archive.
OURS = Contestant("ours", [[RUMORLINE, "serve", "--only", "intake,cascades,opinions,scorer"]])
ALL_ROLES = Contestant("all roles", [[RUMORLINE, "serve"]])
PEERS = {
    "plain": _plain("plain", "roots", "cascades"),
    "quix": _quix("quix", "roots", "cascades"),
    # These do less than we do: they keep no index of posts by id.
    "plain-lean": _plain("plain-lean", "lean-cascades"),
    "quix-lean": _quix("quix-lean", "lean-cascades"),
}


def race(
    rig: Rig, dump: Dump, keys: Sequence[str], rounds: int
) -> Iterator[tuple[str, dict[str, Any]]]:
    contestants = [OURS, *(PEERS[key] for key in keys)]
    dumps = {one.step: dump if one.step == 1 else slice_of(dump, one.step) for one in contestants}
    expected = {step: expected_verdicts(rig, some) for step, some in dumps.items()}
    laps: dict[str, list[Lap]] = {one.name: [] for one in contestants}
    for one in contestants * rounds:
        log.info("Running %s", one.name)
        with rig.running(one.commands) as pipeline:
            laps[one.name].append(run_lap(rig, pipeline, one, dumps[one.step], expected[one.step]))
    for key in keys:
        yield key, compare(laps[OURS.name], laps[key], data=dump.name)


def expected_verdicts(rig: Rig, dump: Dump) -> list[Verdict]:
    version = ModelStore(rig.settings).history()[0]
    return score_cascades(dump.cascades, dump.latest_labels, version, rig.settings)


def run_lap(
    rig: Rig, pipeline: Pipeline, contestant: Contestant, dump: Dump, expected: Sequence[Verdict]
) -> Lap:
    """Timed until the last verdict is made. Processor time runs on until the state is written."""
    with metered([*pipeline.pids, rig.broker_pid]) as usage:
        started = pipeline.send(dump)
        found = final_verdicts(pipeline, expected, contestant.tolerance)
        pipeline.wait_until_settled()
    seconds = max(verdict.time.timestamp() for verdict in found.values()) - started
    written = on_cluster(pipeline.settings, lambda cluster: cluster.ends(VERDICTS))
    notes = {
        "posts": len(dump.posts),
        "revisions": sum(written.values()),
        "same_labels": sum(found[one.id].label == one.label for one in expected) / len(expected),
    }
    log.info("%s: %.1f s, %.1f CPU-seconds", contestant.name, seconds, usage.cpu_seconds)
    return Lap(len(dump.posts) / seconds, usage.cpu_seconds, usage.peak_bytes, notes)


def final_verdicts(
    pipeline: Pipeline, expected: Sequence[Verdict], tolerance: float
) -> dict[str, Verdict]:
    pipeline.wait_until_quiet()
    deadline = time.monotonic() + LAST_VERDICT_SECONDS
    while problem := disagreement(found := pipeline.verdicts(), expected, tolerance):
        if time.monotonic() > deadline:
            raise UserError(f"the verdicts are not those of `score`: {problem}")
        pipeline.wait_until_quiet()
    return found


def disagreement(
    found: Mapping[str, Verdict], expected: Sequence[Verdict], tolerance: float
) -> str | None:
    gap = 0.0
    for one in expected:
        if not (other := found.get(one.id)):
            return f"{one.id} has no verdict"
        if (other.posts, other.opinion) != (one.posts, one.opinion):
            return f"{one.id} has other posts or another opinion"
        gap += max(abs(p - other.probabilities[name]) for name, p in one.probabilities.items())
    gap /= len(expected)
    return f"probabilities differ by {gap:.3f} on average" if gap > tolerance else None
