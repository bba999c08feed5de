"""PHEME, Twitter15 and Twitter16 as one corpus of two classes, and the events kept from it."""

from pathlib import Path

from scipy.cluster.hierarchy import DisjointSet

from models.corpus import Corpus
from pipeline.dumps import read_dump


def pool(pheme: Path, *twitter: Path) -> tuple[Corpus, Corpus]:
    """The part to train on, and the part to test on.

    The corpora share stories, so events that have a name or a source in common are one. Tested are
    PHEME's last event, and those of the official test splits with no source from PHEME's months.
    """
    corpora = [read_dump(path, classes=2).corpus() for path in (pheme, *twitter)]
    cascades, labels, stories = {}, {}, DisjointSet()
    for corpus in reversed(corpora):  # PHEME's copy of a thread has its true reply texts.
        for root, label in corpus.truth.items():
            cascades[root], labels[root] = corpus.cascades[root], label
            for name in (root, event := corpus.given_events[root].lower()):
                stories.add(name)
            stories.merge(event, root)
    whole = Corpus(cascades, labels, {root: stories[root] for root in cascades})

    first, *_, last = (source.time for source in corpora[0].sources)
    tested = {stories[root] for corpus in corpora for root in corpus.test_ids}
    tested -= {stories[source.id] for source in whole.sources if first <= source.time <= last}
    tested.add(stories[corpora[0].sources[-1].id])
    test = {root for root in cascades if stories[root] in tested}
    return whole.only(cascades.keys() - test), whole.only(test)
