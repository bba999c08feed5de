"""The cheap half of scoring: grouping readings into events, debiasing, and the fused head."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from models.detector import Detector, Reading
from models.events import EventIndex
from models.fade.debias import debias
from models.features import fade_signal

CONFIDENT_PROBABILITY = 0.7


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


class Judge:
    """Holds the latest reading of each cascade. Its judgements depend on that set alone."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._readings: dict[str, Reading] = {}
        self.events = EventIndex(detector.settings.events, len(detector.centre))

    def update(self, readings: Sequence[Reading], removed: Collection[str] = ()) -> set[str]:
        """Returns the events whose members' judgements may have changed."""
        self._readings |= {reading.id: reading for reading in readings}
        removed = [root for root in removed if self._readings.pop(root, None)]
        changed = self.events.update([reading.source() for reading in readings], removed)
        return changed | {self.events.event_of(reading.id) for reading in readings}

    def judge(self, events: Iterable[str], only: Collection[str] | None = None) -> list[Judgement]:
        """Judge the members of these events: all of them, or `only` some."""
        members = self.events.members(events)
        names = [event for event, roots in members.items() for _ in roots]
        readings = [self._readings[root] for roots in members.values() for root in roots]
        rows = [row for row, reading in enumerate(readings) if only is None or reading.id in only]
        if not rows:
            return []
        logits = debias(
            np.array([reading.target for reading in readings]),
            np.array([reading.event_only for reading in readings]),
            names,
            self._detector.settings.fade.bias_weight,
        )
        signals = {
            name: np.array([readings[row].signals[name] for row in rows])
            for name in readings[0].signals
        }
        signals["fade"] = fade_signal(logits[rows])
        parts = self._detector.head.parts(signals)
        probabilities = self._detector.head.probabilities(parts)

        # The head learnt from finished cascades, so its odds mean little for a young one.
        familiar = self._detector.head.is_familiar(signals, "shape")
        confident = familiar & (probabilities.max(axis=1) >= CONFIDENT_PROBABILITY)

        classes = self._detector.classes
        judgements = []
        for line, row in enumerate(rows):
            best, second = np.argsort(-probabilities[line])[:2]
            margins = {name: part[line, best] - part[line, second] for name, part in parts.items()}
            judgements.append(
                Judgement(
                    reading=readings[row],
                    event=names[row],
                    label=classes[best],
                    confident=bool(confident[line]),
                    probabilities=dict(zip(classes, probabilities[line].tolist(), strict=True)),
                    fade=dict(zip(classes, np.exp(signals["fade"][line]).tolist(), strict=True)),
                    signals={name: float(margin) for name, margin in margins.items()},
                )
            )
        return judgements
