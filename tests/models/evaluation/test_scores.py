import numpy as np
import pytest
from sklearn import metrics

from models.classes import FOUR_CLASSES, TWO_CLASSES
from models.evaluation.scores import Predictions, score


def calibrated(size, seed=0):
    random = np.random.default_rng(seed)
    odds = random.dirichlet(np.ones(4), size)
    return odds, np.array([random.choice(4, p=row) for row in odds])


@pytest.mark.parametrize("seed", range(3))
def test_the_figures_equal_scikit_learns(seed):
    odds, truth = calibrated(200, seed)
    found = score(Predictions(odds, truth, np.arange(200) // 7, np.zeros(200, int)), FOUR_CLASSES)
    given = odds.argmax(axis=1)
    assert found.accuracy.value == pytest.approx(metrics.accuracy_score(truth, given))
    assert found.macro_f1.value == pytest.approx(metrics.f1_score(truth, given, average="macro"))
    ours = [
        (s.precision.value, s.recall.value, s.f1.value, s.cascades) for s in found.classes.values()
    ]
    assert ours == pytest.approx(
        np.transpose(metrics.precision_recall_fscore_support(truth, given, average=None))
    )


def test_the_calibration_error_is_the_gap_between_probability_and_accuracy():
    odds, truth = calibrated(10_000)
    events = seeds = np.zeros(10_000, int)
    assert (
        score(Predictions(odds, truth, events, seeds), FOUR_CLASSES).calibration_error.value < 0.02
    )
    sure = np.tile([0.9, 0.1], (10_000, 1))
    found = score(Predictions(sure, np.arange(10_000) % 2, events, seeds), TWO_CLASSES)
    assert found.calibration_error.value == pytest.approx(0.4)


def test_an_interval_is_as_wide_as_its_events_are_few_however_many_seeds():
    rows = np.arange(1000)

    def width(events, seeds=1):
        columns = np.tile([1.0, 0], (1000, 1)), rows // 100 % 2, events
        repeated = [np.concatenate([column] * seeds) for column in columns]
        accuracy = score(
            Predictions(*repeated, np.arange(seeds).repeat(1000)), TWO_CLASSES
        ).accuracy
        return accuracy.high - accuracy.low

    assert width(rows) == pytest.approx(0.06, abs=0.01)
    assert width(rows // 100) == pytest.approx(0.6, abs=0.1) == width(rows // 100, seeds=3)


def test_a_resample_that_lacks_a_class_does_not_widen_that_classs_interval():
    truth = np.array([0, 0, 0, 1])
    found = score(Predictions(np.eye(2)[truth], truth, np.arange(4), np.zeros(4, int)), TWO_CLASSES)
    assert found.classes["rumor"].recall.low == found.macro_f1.low == 1
