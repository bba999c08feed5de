"""Adaptive augmentation and the contrastive loss (equations 3, 4 and 6)."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional


@torch.no_grad()
def hardest_step(
    representations: Tensor, labels: Tensor, classify: Callable[[Tensor], Tensor], directions: int
) -> Tensor:
    """For each of [graphs, width], the random step that ends nearest the decision boundary.

    Steps are as long as the batch's mean distance to its centroid. Only a step that is still
    classified correctly qualifies; where none does, the step is zero.
    """
    graphs, width = representations.shape
    length = (representations - representations.mean(dim=0)).norm(dim=1).mean()
    draws = torch.randn(graphs, directions, width, device=representations.device)
    steps: Tensor = length * functional.normalize(draws, dim=2)

    logits = classify(representations[:, None] + steps)
    own = labels[:, None, None].expand(-1, directions, 1)
    margins = logits.gather(2, own)[..., 0] - logits.scatter(2, own, -torch.inf).amax(dim=2)
    smallest, chosen = margins.masked_fill(margins <= 0, torch.inf).min(dim=1)
    return steps[torch.arange(graphs), chosen] * smallest.isfinite()[:, None]


def contrastive_loss(original: Tensor, augmented: Tensor) -> Tensor:
    """The negative cosine between the two projections of each graph."""
    return -functional.cosine_similarity(original, augmented).mean()
