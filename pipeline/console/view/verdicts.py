"""Each cascade's latest verdict, and the earlier ones that differ from it."""

from models.classes import FOUR_CLASSES, REAL, Classes
from models.tables import Tables
from pipeline.console.api.answers import Estimate
from topics.messages import Verdict

KEPT_ESTIMATES = 50
NOTABLE_RISK = 0.01
NOTABLE_GROWTH = 1.25


def estimate_of(verdict: Verdict) -> Estimate:
    risk = sum(share for name, share in verdict.probabilities.items() if name not in REAL)
    return Estimate(
        label=verdict.label,
        probabilities=verdict.probabilities,
        confident=verdict.confident,
        risk=risk,
        opinion=verdict.opinion,
        posts=verdict.posts,
        event=verdict.event,
        model=verdict.model,
        time=verdict.time,
    )


class Verdicts:
    def __init__(self, tables: Tables) -> None:
        self._latest = tables.rows("verdicts", Verdict)
        # Without their evidence, which may name an account that has since been forgotten.
        self._earlier = tables.rows("estimates", list[Estimate])
        self._newest: Verdict | None = None

    def __len__(self) -> int:
        return len(self._latest)

    @property
    def classes(self) -> Classes:
        return tuple(self._newest.probabilities) if self._newest else FOUR_CLASSES

    @property
    def model(self) -> str | None:
        return self._newest.model if self._newest else None

    def get(self, root: str) -> Verdict | None:
        return self._latest.get(root)

    def history(self, root: str) -> list[Estimate]:
        verdict = self.get(root)
        return [*self._earlier.get(root, []), estimate_of(verdict)] if verdict else []

    def add(self, verdict: Verdict) -> None:
        if old := self.get(verdict.id):
            if verdict.revision < old.revision:
                return
            earlier, replaced = self._earlier.get(old.id, []), estimate_of(old)
            if not earlier or _differ(earlier[-1], replaced):
                first, *later = *earlier, replaced
                self._earlier[old.id] = [first, *later[1 - KEPT_ESTIMATES :]]
        self._latest[verdict.id] = verdict
        if not self._newest or verdict.revision >= self._newest.revision:
            self._newest = verdict

    def remove(self, root: str) -> None:
        self._latest.pop(root, None)
        self._earlier.pop(root, None)


def _differ(old: Estimate, new: Estimate) -> bool:
    return (
        (old.label, old.confident, old.model) != (new.label, new.confident, new.model)
        or abs(new.risk - old.risk) >= NOTABLE_RISK
        or new.posts >= NOTABLE_GROWTH * old.posts
    )
