"""The cheap half of scoring: grouping readings into events, and fusing their signals."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

import numpy as np
from msgspec import Struct
from scipy.special import softmax

from models.confidence import is_confident
from models.detector import Detector, Reading
from models.events import EventIndex
from models.fade.debias import debias
from models.fusion.evidence import Effects, reply_effects, sharer_effects
from models.fusion.features import MANY_SOURCES, fade_signal
from models.fusion.related import REACH, Pairs, related_pairs
from models.fusion.scene import Scene, build_scene
from models.opinions import Floats
from models.tree import Positions

CASCADES_PER_SCENE = 256


@dataclass(frozen=True)
class Judgement:
    reading: Reading
    event: str
    label: str
    confident: bool
    probabilities: dict[str, float]
    fade: dict[str, float]
    signals: dict[str, float]
    """Each signal's part in the log-odds of the label against the runner-up."""
    related: int
    sharers: Effects
    replies: Effects


class _Brief(Struct, frozen=True, gc=False):
    """The little of a reading that other cascades need, even those that are not related."""

    time: float
    author: str
    target: list[float]
    event_only: list[float]


class Judge:
    """Knows each cascade's latest reading. All but `confident` depends on that set alone."""

    def __init__(
        self,
        detector: Detector,
        load: Callable[[str], Reading],
        confident: Mapping[str, str] | None = None,
    ) -> None:
        """`load` gives back a reading that `update` was given, so that they can be on disk.

        `confident` has the label of each cascade whose last verdict was confident.
        """
        self._detector = detector
        self._load = load
        self._briefs: dict[str, _Brief] = {}
        self._by_author: dict[str, set[str]] = {}
        self._confident = dict(confident or {})
        self.events = EventIndex(detector.settings.events, len(detector.centre))

    @property
    def roots(self) -> Set[str]:
        return self._briefs.keys()

    def update(self, readings: Sequence[Reading], removed: Collection[str] = ()) -> set[str]:
        """Returns the events whose members' judgements may have changed."""
        authors: set[str] = set()
        for root, reading in [*((r.id, r) for r in readings), *((root, None) for root in removed)]:
            authors |= self._hold(root, reading)
        changed = self.events.update([reading.source() for reading in readings], removed)
        touched = {root for author in authors for root in self._by_author.get(author, ())}
        touched.update(reading.id for reading in readings)
        return changed | {self.events.event_of(root) for root in touched}

    def judge(self, roots: Set[str]) -> list[Judgement]:
        """Judge these cascades, each within its event. One without a reading is left out."""
        roots = {root for root in roots if root in self._briefs}
        if not roots:
            return []
        members = self.events.members(set(map(self.events.event_of, roots)))
        ids = [root for event in members.values() for root in event]
        briefs = [self._briefs[root] for root in ids]
        groups = np.repeat(np.arange(len(members)), [len(event) for event in members.values()])
        classes, settings = self._detector.classes, self._detector.settings
        fade = debias(
            np.array([brief.target for brief in briefs]),
            np.array([brief.event_only for brief in briefs]),
            groups,
            settings.fade.bias_weight,
        )
        times = np.array([brief.time for brief in briefs])
        rows = np.flatnonzero([root in roots for root in ids])

        judgements: list[Judgement] = []
        for some in np.split(rows, range(CASCADES_PER_SCENE, len(rows), CASCADES_PER_SCENE)):
            pairs = self._related(some, ids, groups, times)
            needed = np.union1d(some, pairs.others)
            readings = [self._load(ids[row]) for row in needed.tolist()]
            profiles = [reading.profile for reading in readings]
            scene = build_scene(
                profiles,
                np.array([len(self._by_author.get(p.author, ())) for p in profiles], float),
                np.searchsorted(needed, some),
                pairs._replace(others=np.searchsorted(needed, pairs.others)),
                classes,
                settings.base_uncertainty,
            )
            lines = [readings[row] for row in scene.origins.tolist()]
            judgements += self._judge_scene(scene, lines, fade[needed[scene.origins]])
        return judgements

    def _related(self, rows: Positions, ids: list[str], groups: Positions, times: Floats) -> Pairs:
        """Only the members within reach of `rows` are looked at."""
        near = np.unique((rows[:, None] + np.arange(-REACH, REACH + 1)).clip(0, len(ids) - 1))
        topics = self.events.topics(ids[row] for row in near.tolist())
        settings = self._detector.settings.events
        pairs = related_pairs(
            np.searchsorted(near, rows), groups[near], times[near], topics, settings
        )
        return pairs._replace(others=near[pairs.others])

    def _hold(self, root: str, reading: Reading | None) -> set[str]:
        """Returns the authors whose number of sources, as the head sees it, has changed."""
        old = self._briefs.pop(root, None)
        before, after = old.author if old else "", reading.profile.author if reading else ""
        if reading:
            self._briefs[root] = _Brief(reading.time, after, reading.target, reading.event_only)
        else:
            self._confident.pop(root, None)
        if before == after or not self._detector.settings.events.context:
            return set()
        if before:
            self._by_author[before].remove(root)
            if not self._by_author[before]:
                del self._by_author[before]
        if after:
            self._by_author.setdefault(after, set()).add(root)
        return {a for a in (before, after) if len(self._by_author.get(a, ())) <= MANY_SOURCES}

    def _judge_scene(self, scene: Scene, lines: list[Reading], fade: Floats) -> Iterator[Judgement]:
        detector, judged = self._detector, lines[: scene.judged]
        classes, head, blend = detector.classes, detector.head, detector.blend
        experts = {
            "text": np.array([line.text for line in lines]),
            "replies": np.array([line.replies for line in lines]),
            "fade": fade_signal(fade, blend.log_prior),
        }
        parts = blend.parts(scene, head.parts(scene.features(), scene.maturity) | experts)
        probabilities = softmax(sum(parts.values()), axis=1)
        fade_probabilities = softmax(fade, axis=1)

        best, second = np.argsort(-probabilities, axis=1, kind="stable").T[:2]
        direction = np.eye(len(classes))[best] - np.eye(len(classes))[second]
        margins = {name: (part * direction).sum(axis=1).tolist() for name, part in parts.items()}
        by_crowd, *by_replies = (
            direction * blend.own_gain(scene, name) for name in ("crowd", "replies", "fade")
        )
        profiles, alpha = [r.profile for r in judged], detector.settings.base_uncertainty
        sharers = sharer_effects(head, scene, profiles, by_crowd, classes, alpha)
        reply_directions = np.stack(by_replies, axis=1)

        for row, reading in enumerate(judged):
            label = classes[best[row]]
            yield Judgement(
                reading=reading,
                event=self.events.event_of(reading.id),
                label=label,
                confident=self._settle(reading, label, float(probabilities[row].max())),
                probabilities=dict(zip(classes, probabilities[row].tolist(), strict=True)),
                fade=dict(zip(classes, fade_probabilities[row].tolist(), strict=True)),
                signals={name: values[row] for name, values in margins.items()},
                related=int(scene.related.indptr[row + 1] - scene.related.indptr[row]),
                sharers=sharers[row],
                replies=reply_effects(reading.notable_replies, reply_directions[row]),
            )

    def _settle(self, reading: Reading, label: str, probability: float) -> bool:
        was_confident = self._confident.pop(reading.id, None) == label
        is_allowed = self._detector.settings.may_be_confident
        if confident := is_allowed and is_confident(probability, reading, was_confident):
            self._confident[reading.id] = label
        return confident


def judge_all(
    detector: Detector, readings: Sequence[Reading], only: Collection[str] | None = None
) -> list[Judgement]:
    """The judgements that a stream of these readings would end with, in order of id."""
    by_id = {reading.id: reading for reading in readings}
    judge = Judge(detector, by_id.__getitem__)
    judge.update(readings)
    judgements = judge.judge(set(by_id if only is None else only))
    return sorted(judgements, key=lambda judgement: judgement.reading.id)
