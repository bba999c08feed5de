"""The fused head's inputs, in named signals. No id and no date is among them."""

import numpy as np
from scipy.special import log_softmax

from models.cascade import CascadeView
from models.classes import Classes
from models.opinions import Floats, summed_belief
from models.tree import climb, without_cycles

# Timing stops at a day: how long a cascade ran gives away when it was collected.
HORIZON = 86_400
CHECKPOINTS = (60, 300, 900, 3600, 4 * 3600)


def shape_features(view: CascadeView) -> Floats:
    """The size, form and pace of the cascade's first day."""
    parents = without_cycles(view.parents)
    _, depths = climb(parents)
    early = np.array(view.delays) <= HORIZON
    early[0] = False
    delays = np.maximum(view.delays, 0)[early]
    replies = ~np.array(view.reposts)[early]
    depths = depths[early]
    children = np.bincount(parents[early], minlength=len(parents))[1:]
    size = max(len(delays), 1)
    return np.array(
        [
            np.log1p(len(delays)),
            np.log1p(replies.sum()),
            replies.sum() / size,
            (depths == 1).sum() / size,
            np.log1p(depths.sum() / size),
            np.log1p(depths.max(initial=0)),
            np.count_nonzero(children) / size,
            children.max(initial=0) / size,
            np.log1p(delays).sum() / size,
            *((delays <= moment).sum() / size for moment in CHECKPOINTS),
        ]
    )


def crowd_features(view: CascadeView, classes: Classes, alpha: float) -> Floats:
    """Each class's part of the crowd's belief, and its belief per sharer.

    Unlike the consensus, a plain sum does not let a few very sure users outweigh the rest.
    """
    belief = summed_belief(view.crowd, classes, alpha)
    parts = (belief + 1 / len(classes)) / (belief.sum() + 1)
    return np.concatenate([parts, belief / max(view.sharers, 1)])


def cascade_signals(view: CascadeView, classes: Classes, alpha: float) -> dict[str, Floats]:
    """The signals that depend on this cascade alone."""
    return {
        "crowd": crowd_features(view, classes, alpha),
        "author": summed_belief([(view.author, 1)], classes, alpha),
        "shape": shape_features(view),
    }


def fade_signal(debiased_logits: Floats) -> Floats:
    return np.asarray(log_softmax(debiased_logits, axis=1))
