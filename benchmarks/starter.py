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
from pipeline.starter.build import split
from topics.messages import Verdict

OTHERS = ("twitter15", "twitter16", "politifact", "buzzfeed")


def apart_from(corpus: Corpus, studied: Corpus) -> Corpus:
    """The corpora share stories, so every event with a source from the same months is left out."""
    first, *_, last = (source.time for source in studied.sources)
    events = _events(corpus)
    overlapping = {event for root, event in events.items() if first <= corpus.posted(root) <= last}
    return corpus.only({root for root, event in events.items() if event not in overlapping})


def measure(corpus: Corpus, verdicts: list[Verdict]) -> dict[str, object]:
    rows = [Row(one.id, 0, one.probabilities) for one in verdicts]
    scores = score(tabulate(rows, corpus.truth, _events(corpus), TWO_CLASSES), TWO_CLASSES)
    return {
        "cascades": scores.cascades,
        "events": scores.events,
        "rumors": [*corpus.truth.values()].count("rumor") / len(rows),
        "accuracy": [scores.accuracy.value, scores.accuracy.low, scores.accuracy.high],
        "macro_f1": [scores.macro_f1.value, scores.macro_f1.low, scores.macro_f1.high],
        "calibration_error": scores.calibration_error.value,
    }


def _events(corpus: Corpus) -> dict[str, str]:
    return {root: corpus.given_events.get(root, root) for root in corpus.truth}


def main() -> None:
    studied, held_out = split(read_dump(corpus_path("pheme")).corpus())
    corpora = {"PHEME's last events": held_out}
    for name in OTHERS:
        corpora[name] = apart_from(read_dump(corpus_path(name), classes=2).corpus(), studied)
    for version in BY_ENCODER.values():
        detector = load_version(version, Settings(cache=load_settings().cache))
        judge = partial(verdicts_by, detector, version, labels={})
        for name, corpus in corpora.items():
            record(f"{version} on {name}", measure(corpus, judge(corpus.cascades)))
        alone = [judge({root: cascade})[0] for root, cascade in held_out.cascades.items()]
        record(f"{version} on PHEME's last events, each cascade alone", measure(held_out, alone))


if __name__ == "__main__":
    main()
