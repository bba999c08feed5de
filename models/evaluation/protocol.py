"""One evaluation: every fold of every seed, and then the test labels, read once."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

from msgspec import Struct, structs

from models.confidence import is_confident
from models.corpus import Corpus
from models.detector import Reading
from models.errors import ModelError
from models.evaluation import predictors
from models.evaluation.folds import plan_folds
from models.evaluation.scores import Predictions, Row, Scores, score, tabulate
from models.evaluation.served import judge_fold, judge_replay, probabilities_of
from models.evaluation.task import Bench, Probabilities, Task, task_of
from models.prefixes import AGES
from models.settings import ModelName, ModelSettings, Split
from models.splits import events_for_splitting

log = logging.getLogger(__name__)

FORMAT = 1
CONTROLS = {"date": predictors.date, "prior": predictors.prior}
_PARTS = {
    "fade": predictors.fade,
    "text": predictors.text,
    "so": predictors.so,
    "prob": predictors.prob,
    **CONTROLS,
}
_THRESHOLDS = (0.0, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


class Coverage(Struct, frozen=True):
    """The share of verdicts that pass a test, and the share of those that are right."""

    coverage: float
    precision: float | None


class Evaluation(Struct, frozen=True):
    model: ModelName
    split: Split
    rule: str
    seeds: int
    settings: ModelSettings
    scores: Scores
    unseen_authors: Scores | None
    """On the test cascades whose author posted no training source."""
    controls: dict[str, Scores]
    by_age: dict[str, Scores]
    confident: dict[str, Coverage]
    """By age. A verdict is judged afresh, so the probability that gains the status applies."""
    coverage: dict[float, Coverage]
    """By the lowest probability that passes."""
    format: int = FORMAT


@dataclass(frozen=True)
class Protocol:
    model: ModelName
    split: Split
    seeds: int
    early: bool = False

    def __post_init__(self) -> None:
        if self.model in _PARTS and (self.early or self.split == "replay"):
            raise ModelError("--early and --split replay need --model fused or alone")


def evaluate(corpus: Corpus, protocol: Protocol, bench: Bench) -> tuple[Evaluation, dict[str, str]]:
    """Also returns the label that the first seed gave to each test cascade."""
    settings = bench.settings
    if protocol.model == "alone":
        settings = structs.replace(settings, events=structs.replace(settings.events, context=False))
    events = events_for_splitting(corpus, bench.encoder, settings.events)
    rows: defaultdict[str, list[Row]] = defaultdict(list)
    for seed in range(settings.seed, settings.seed + protocol.seeds):
        plan = plan_folds(corpus, events, protocol.split, seed)
        seeded = replace(bench, settings=structs.replace(settings, seed=seed))
        for number, fold in enumerate(plan.folds, 1):
            log.info("Seed %d: test %d of %d", seed, number, len(plan.folds))
            for name, found in _run(task_of(corpus, fold, seeded), protocol, corpus).items():
                rows[name] += found

    first = {r.root: _best(r.probabilities) for r in rows["end"] if r.seed == settings.seed}
    rows = defaultdict(list, {k: [r for r in v if r.root in corpus.truth] for k, v in rows.items()})
    if not rows["end"]:
        raise ModelError("no test cascade has a label")
    tables = {
        name: tabulate(found, corpus.truth, events, corpus.classes)
        for name, found in rows.items()
        if found
    }
    scores = {name: score(table, corpus.classes) for name, table in tables.items()}
    final, ages = tables["end"], [name for name in AGES if name in tables]
    new_authors = final.where([row.new_author for row in rows["end"]])
    top = final.probabilities.max(axis=1)
    evaluation = Evaluation(
        model=protocol.model,
        split=protocol.split,
        rule=plan.rule,
        seeds=protocol.seeds,
        settings=settings,
        scores=scores["end"],
        unseen_authors=score(new_authors, corpus.classes) if len(new_authors.truth) else None,
        controls={name: scores[name] for name in CONTROLS if name in scores},
        by_age={name: scores[name] for name in ages} if ages[1:] else {},
        confident={
            name: _coverage(tables[name], [row.confident for row in rows[name]])
            for name in ages
            if protocol.model not in _PARTS
        },
        coverage={least: _coverage(final, (top >= least).tolist()) for least in _THRESHOLDS},
    )
    return evaluation, first


def _run(task: Task, protocol: Protocol, corpus: Corpus) -> dict[str, list[Row]]:
    """The model's rows by age, and each control's."""
    read: dict[str, dict[str, Reading]] = {}
    if protocol.model in _PARTS:
        found = {"end": _PARTS[protocol.model](task)}
    else:
        is_replay = protocol.split == "replay"
        verdicts = judge_replay(task, corpus) if is_replay else judge_fold(task, protocol.early)
        found = {age: probabilities_of(judged) for age, judged in verdicts.items()}
        read = {age: {r: j.reading for r, j in js.items()} for age, js in verdicts.items()}
    found |= {name: control(task) for name, control in CONTROLS.items()}

    authors = {source.author for source in task.known.sources} | {""}
    new = {root for root, c in task.tested.items() if c.nodes[root].author not in authors}

    def rows(name: str, probabilities: Probabilities) -> list[Row]:
        return [
            Row(
                root,
                task.bench.settings.seed,
                odds,
                name in read and is_confident(max(odds.values()), read[name][root], False),
                root in new,
            )
            for root, odds in probabilities.items()
        ]

    return {name: rows(name, probabilities) for name, probabilities in found.items()}


def _best(probabilities: Mapping[str, float]) -> str:
    return max(probabilities, key=probabilities.__getitem__)


def _coverage(predictions: Predictions, passes: list[bool]) -> Coverage:
    right = predictions.where(passes).right
    return Coverage(len(right) / len(passes), float(right.mean()) if len(right) else None)
