"""The shipped starter models on events that they never saw: `python -m benchmarks.starter`."""

from functools import partial

from benchmarks.data import corpus_path
from benchmarks.results import record
from models.classes import TWO_CLASSES
from models.corpus import Corpus
from models.evaluation.scores import Row, score, tabulate
from pipeline.dumps import read_dump
from pipeline.scoring.loading import load_version
from pipeline.scoring.offline import verdicts_by
from pipeline.settings import Settings, load_settings
from pipeline.starter import BY_ENCODER
from pipeline.starter.pool import pool
from topics.messages import Verdict


def measure(corpus: Corpus, verdicts: list[Verdict]) -> dict[str, object]:
    rows = [Row(one.id, 0, one.probabilities) for one in verdicts]
    events = {root: corpus.given_events.get(root, root) for root in corpus.truth}
    scores = score(tabulate(rows, corpus.truth, events, TWO_CLASSES), TWO_CLASSES)
    return {
        "cascades": scores.cascades,
        "events": scores.events,
        "rumors": [*corpus.truth.values()].count("rumor") / len(rows),
        "accuracy": [scores.accuracy.value, scores.accuracy.low, scores.accuracy.high],
        "macro_f1": [scores.macro_f1.value, scores.macro_f1.low, scores.macro_f1.high],
        "calibration_error": scores.calibration_error.value,
    }


def main() -> None:
    _, held_out = pool(*map(corpus_path, ("pheme", "twitter15", "twitter16")))
    corpora = {"Twitter15/16's held-out events": held_out}
    corpora |= {name: read_dump(corpus_path(name)).corpus() for name in ("politifact", "buzzfeed")}
    for version in BY_ENCODER.values():
        detector = load_version(version, Settings(cache=load_settings().cache))
        judge = partial(verdicts_by, detector, version, labels={})
        for name, corpus in corpora.items():
            record(f"{version} on {name}", measure(corpus, judge(corpus.cascades)))
        # Alone, a cascade does not show how many sources its author has posted.
        alone = [judge({root: cascade})[0] for root, cascade in held_out.cascades.items()]
        record(f"{version} on the held-out cascades, each alone", measure(held_out, alone))


if __name__ == "__main__":
    main()
