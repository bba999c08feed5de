import math
import random

import numpy as np
import pytest
from msgspec.structs import replace

from models.cascade import MAX_VIEW_POSTS, Node
from models.confidence import PROBABILITY_TO_GAIN, PROBABILITY_TO_KEEP
from models.corpus import assemble, views_with_opinions
from models.judge import Judge, judge_all
from models.opinions import NO_HISTORY
from models.prefixes import with_histories
from tests.models.trained import KNOWN, SAMPLE, UNSEEN, judgements


@pytest.fixture(scope="module")
def views():
    return views_with_opinions(SAMPLE.cascades, KNOWN)


class Stream:
    def __init__(self, detector, confident=None):
        self.readings = {}
        self.judge = Judge(detector, self.readings.__getitem__, confident)

    def after(self, readings, removed=()):
        """The judgements that a change touches."""
        self.readings |= {reading.id: reading for reading in readings}
        events = self.judge.events.members(self.judge.update(readings, removed))
        return self.judge.judge({root for members in events.values() for root in members})


def alone(detector, view):
    return judge_all(detector, detector.read_all([view]))[0]


def log_odds(judgement, like):
    best, second = sorted(like.probabilities, key=like.probabilities.get, reverse=True)[:2]
    return math.log(judgement.probabilities[best] / judgement.probabilities[second])


def test_the_signals_add_up_to_the_log_odds(detector):
    for found in judgements(detector).values():
        assert sum(found.signals.values()) == pytest.approx(log_odds(found, found))


def test_a_named_sharer_moves_the_verdict_by_its_effect_and_no_other_moves_it_more(detector, views):
    view = next(view for view in views if view.id in UNSEEN)
    whole = alone(detector, view)

    def effect(user):
        others = view.known | {user: NO_HISTORY}
        without = with_histories(view, lambda name: others.get(name, NO_HISTORY))
        return log_odds(whole, whole) - log_odds(alone(detector, without), whole)

    effects = {user: effect(user) for user in view.known}
    assert len(whole.sharers) == 3
    assert whole.sharers == pytest.approx({user: effects[user] for user in whole.sharers})
    assert max(map(abs, effects.values())) == pytest.approx(max(map(abs, whole.sharers.values())))


def test_a_named_reply_pushes_the_way_that_its_effect_says(detector, views):
    agreements = []
    for view in views[::6]:
        whole = alone(detector, view)
        for reply, effect in list(whole.replies.items())[:1]:
            texts = {n: text for n, text in view.texts.items() if view.text_ids.get(n) != reply}
            without = alone(detector, replace(view, texts=texts))
            agreements.append((log_odds(whole, whole) > log_odds(without, whole)) == (effect > 0))
    assert len(agreements) > 20
    assert np.mean(agreements) > 0.8


def test_confidence_is_harder_to_gain_than_to_keep(detector, views):
    (reading,) = detector.read_all(views[:1])
    # The same cascade with ever more weight on one class.
    steps = [replace(reading, text=[push, 0, 0, 0]) for push in np.linspace(-60, 60, 241).tolist()]
    judge, seen = Stream(detector), []
    for step in steps + steps[::-1]:
        (found,) = judge.after([step])
        seen.append((found.probabilities["non-rumor"], found.label, found.confident))
    rising, falling = seen[: len(steps)], seen[len(steps) :]
    for part, needed in ((rising, PROBABILITY_TO_GAIN), (falling, PROBABILITY_TO_KEEP)):
        assert any(PROBABILITY_TO_KEEP < odds < PROBABILITY_TO_GAIN for odds, _, _ in part)
        assert all(sure == (odds >= needed) for odds, label, sure in part if label == "non-rumor")

    between = next(s for s, (odds, _, _) in zip(steps, rising, strict=True) if odds > 0.7)
    successor = Stream(detector, confident={reading.id: "non-rumor"})
    assert successor.after([between])[0].confident


def test_judging_only_what_each_change_touches_ends_as_judging_all_at_once(detector, views):
    # Few authors, so that one's new source changes the verdicts of its other events.
    readings = [
        replace(reading, profile=replace(reading.profile, author=f"author-{number % 3}"))
        for number, reading in enumerate(detector.read_all(views[:60]))
    ]
    random.Random(0).shuffle(readings)
    judge, latest = Stream(detector), {}
    for added, removed in [*(([r], []) for r in readings), *(([], [r.id]) for r in readings[:20])]:
        latest |= {found.reading.id: found for found in judge.after(added, removed)}
    for found in judge_all(detector, readings[20:]):
        assert latest[found.reading.id].probabilities == pytest.approx(found.probabilities)


def test_a_cascade_too_large_to_view_does_not_hear_its_label_from_a_related_one(detector):
    sources = [Node(root, 0, "source", root, text="The bridge is closed") for root in "ab"]
    shares = [Node(f"a{n}", n, "repost", "a", author=f"u{n}") for n in range(MAX_VIEW_POSTS + 1)]
    cascades = assemble([*sources, *shares, replace(shares[-1], id="b0", root="b")])
    one, other = (judgements(detector, {"a": label}, cascades) for label in ("true", "false"))
    assert one["a"].related == 1
    assert one["a"].probabilities == pytest.approx(other["a"].probabilities)
    assert one["b"].probabilities != pytest.approx(other["b"].probabilities)
