from random import Random

import pytest

from models.corpus import views_with_opinions
from models.judge import judge_all
from models.tables import IN_MEMORY
from pipeline.backlog import Cause
from pipeline.kafka.records import ANY_MODEL, WITHDRAWN, seal, unseal
from pipeline.scoring.board import Board
from pipeline.scoring.loading import load_version
from pipeline.scoring.verdicts import to_verdict
from pipeline.settings import load_settings
from pipeline.store import ModelStore
from tests.models.trained import KNOWN, SAMPLE

FOREVER = float("inf")


@pytest.fixture(scope="module")
def detector(trained_home):
    settings = load_settings(home=trained_home)
    return load_version(ModelStore(settings).current(), settings)


def record(root, sequence, content):
    return root, unseal(seal(content, 0, sequence))


def published(detector, batches):
    """The verdict that each cascade ends with, or None for a tombstone."""
    board, last = Board(detector, "v", IN_MEMORY, {}), {}
    for offset, batch in enumerate(batches):
        board.add(batch, Cause(offset, 0, 0), is_new=True)
        while board.oldest_offset is not None:
            judgements, withdrawn, _ = board.take(FOREVER)
            last |= {found.reading.id: found for found in judgements} | dict.fromkeys(withdrawn)
    return last


@pytest.mark.parametrize("seed", range(3))
def test_crowds_and_readings_in_any_order_end_as_reading_the_whole_cascades_again(detector, seed):
    chance = Random(seed)
    unlabelled, half, final = (
        views_with_opinions(SAMPLE.cascades, dict(list(KNOWN.items())[:count]))
        for count in (0, len(KNOWN) // 2, len(KNOWN))
    )
    records = [record(found.id, 1, ("v", found)) for found in detector.read_all(unlabelled)]
    for sequence, views in ((0, half), (2, half), (3, final)):
        for view in views:
            known = dict(chance.sample(list(view.known.items()), len(view.known)))
            records.append(record(view.id, sequence, (ANY_MODEL, known)))
    chance.shuffle(records)
    found = published(detector, [records[start::6] for start in range(6)])

    for expected in judge_all(detector, detector.read_all(final)):
        ours, theirs = (to_verdict(j, "v", 0) for j in (found[expected.reading.id], expected))
        assert ours.probabilities == pytest.approx(theirs.probabilities, abs=1e-6)
        assert (ours.opinion, ours.evidence) == (theirs.opinion, theirs.evidence)


@pytest.mark.parametrize("order", [1, -1])
def test_a_crowd_outlives_neither_a_later_reading_nor_a_withdrawal(detector, order):
    kept, gone = detector.read_all(views_with_opinions(SAMPLE.cascades, {})[:2])
    crowd = ANY_MODEL, {"erased": (2, 0, 0, 1, 0, 0)}
    records = [
        record(kept.id, 1, crowd),
        record(kept.id, 2, ("v", kept)),
        record(gone.id, 0, ("v", gone)),
        record(gone.id, 1, crowd),
        record(gone.id, 2, WITHDRAWN),
    ]
    found = published(detector, [[one] for one in records[::order]])
    assert (found[kept.id].reading, found[gone.id]) == (kept, None)


def test_a_crowd_holds_back_its_offset_until_its_round(detector):
    (reading,) = detector.read_all(views_with_opinions(SAMPLE.cascades, {})[:1])
    board = Board(detector, "v", IN_MEMORY, {})
    board.add([record(reading.id, 1, ("v", reading))], Cause(0, 0, 0), is_new=False)
    board.add([record(reading.id, 2, (ANY_MODEL, {}))], Cause(7, 0, 0), is_new=True)
    assert (board.take(FOREVER, with_members=False)[0], board.oldest_offset) == ([], 7)
    assert (len(board.take(FOREVER)[0]), board.oldest_offset) == (1, None)
