"""The fused head: multinomial logistic regression over named signals."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from models.opinions import Floats
from models.tree import Positions

SIGNALS = ("crowd", "author", "shape", "fade")
# A cascade unlike any in training, such as a very young one, must not get extreme odds.
MAX_DEVIATIONS = 3.0

Signals = Mapping[str, Floats]
"""Each of `SIGNALS` as [cascades, features]."""


@dataclass(frozen=True)
class FusedHead:
    mean: Floats
    scale: Floats
    weight: Floats
    """[features, classes]"""
    bias: Floats

    def parts(self, signals: Signals) -> dict[str, Floats]:
        """What each signal adds to the logits, compared with an average training cascade."""
        weights = np.vsplit(self.weight, _edges(signals))
        blocks = zip(self._standardized(signals).items(), weights, strict=True)
        return {name: features @ weight for (name, features), weight in blocks}

    def is_familiar(self, signals: Signals, name: str) -> NDArray[np.bool_]:
        """For each cascade, whether a signal is within the range that the head learnt from."""
        return np.asarray((np.abs(self._standardized(signals)[name]) < MAX_DEVIATIONS).all(axis=1))

    def probabilities(self, parts: Mapping[str, Floats]) -> Floats:
        return np.asarray(softmax(sum(parts.values(), self.bias), axis=1))

    def _standardized(self, signals: Signals) -> dict[str, Floats]:
        features = _standardize(_stack(signals), self.mean, self.scale)
        return dict(zip(SIGNALS, np.hsplit(features, _edges(signals)), strict=True))


def fit_head(
    signals: Signals, labels: Positions, weights: Floats, classes: int, regularization: float
) -> FusedHead:
    from sklearn.linear_model import LogisticRegression  # Slow to import, and not for serving.

    features = _stack(signals)
    mean = np.average(features, axis=0, weights=weights)
    scale = np.sqrt(np.average((features - mean) ** 2, axis=0, weights=weights)) + 1e-3
    fitted = LogisticRegression(C=1 / regularization, max_iter=1000)
    fitted.fit(_standardize(features, mean, scale), labels, weights)

    # A class with no training item keeps a probability near zero. With two classes present,
    # scikit-learn gives one column: the second's log-odds against the first.
    weight, bias = np.zeros((len(mean), classes)), np.full(classes, -20.0)
    bias[fitted.classes_] = 0
    columns = fitted.classes_[-len(fitted.intercept_) :]
    weight[:, columns], bias[columns] = fitted.coef_.T, fitted.intercept_
    return FusedHead(mean, scale, weight, bias)


def _stack(signals: Signals) -> Floats:
    return np.hstack([signals[name] for name in SIGNALS])


def _edges(signals: Signals) -> Positions:
    return np.cumsum([signals[name].shape[1] for name in SIGNALS[:-1]])


def _standardize(features: Floats, mean: Floats, scale: Floats) -> Floats:
    return np.clip((features - mean) / scale, -MAX_DEVIATIONS, MAX_DEVIATIONS)
