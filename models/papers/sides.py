"""One side of a split as a single batch, and the damage that the paper does to graphs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from models.fade.batch import GraphBatch
from models.fade.graph import Graph
from models.host import Host
from models.tree import Positions, without_cycles


@dataclass(frozen=True)
class Side:
    graphs: Sequence[Graph]
    labels: Positions
    given_events: Positions
    inferred_events: Positions
    authors: Positions
    host: Host

    @cached_property
    def batch(self) -> GraphBatch:
        return GraphBatch(self.graphs, self.host)

    @cached_property
    def targets(self) -> Tensor:
        return self.tensor(self.labels)

    @cached_property
    def sources(self) -> Tensor:
        return self.tensor(np.array([graph.texts[0] for graph in self.graphs], np.float32))

    @cached_property
    def mean_texts(self) -> Tensor:
        return self.tensor(np.array([g.texts.mean(axis=0, dtype=np.float32) for g in self.graphs]))

    def tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self.host.device)

    def perturbed(self, rate: float, random: np.random.Generator) -> Side:
        return replace(self, graphs=[perturb(graph, rate, random) for graph in self.graphs])


def perturb(graph: Graph, rate: float, random: np.random.Generator) -> Graph:
    """Move this share of the posts to a random parent, and blank this share of the texts."""
    nodes = np.concatenate([np.arange(len(graph.parents)), _extra_copies(graph)])
    parents = graph.parents[nodes]
    moved = random.random(len(nodes)) < rate
    parents[moved] = random.integers(len(nodes), size=moved.sum())
    kept = random.random((len(graph.texts), 1)) >= rate
    whole = Graph(
        parents=without_cycles(parents.tolist()),
        kinds=graph.kinds[nodes],
        copies=np.ones(len(nodes), np.int64),
        text_nodes=graph.text_nodes,
        texts=graph.texts * kept,
    )
    return whole.collapsed()


def _extra_copies(graph: Graph) -> Positions:
    return np.repeat(np.arange(len(graph.parents)), graph.copies - 1)
