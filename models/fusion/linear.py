"""Logistic regression that has a column for every class."""

import numpy as np

from models.opinions import Floats
from models.tree import Positions


def fit_linear(
    features: Floats, labels: Positions, weights: Floats, classes: int, regularization: float
) -> tuple[Floats, Floats]:
    """Weights [features, classes] and biases for logits less the log of each class's share.

    So zero means no evidence, which is all that a class without training items gets.
    """
    from sklearn.linear_model import LogisticRegression  # Slow to import, and not for serving.

    weight, bias = np.zeros((features.shape[1], classes)), np.zeros(classes)
    present = np.unique(labels)
    if len(present) < 2:
        return weight, bias
    fitted = LogisticRegression(alpha=regularization, max_iter=1000).fit(features, labels, weights)
    # With two classes, scikit-learn gives one column: the second's log-odds against the first.
    columns = present[-len(fitted.intercept_) :]
    weight[:, columns], bias[columns] = fitted.coef_.T, fitted.intercept_
    bias[present] -= np.log(np.bincount(labels, weights)[present])
    weight[:, present] -= weight[:, present].mean(axis=1, keepdims=True)
    bias[present] -= bias[present].mean()
    return weight, bias
