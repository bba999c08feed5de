"""A cascade as the GCN's input: an undirected tree with self-loops, and texts on some nodes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from models.cascade import CascadeView
from models.text.encoder import Embeddings, TextEncoder
from models.tree import Positions, without_cycles

KINDS = SOURCE, REPLY, REPOST = range(3)


@dataclass(frozen=True)
class Graph:
    """Node 0 is the source, and has the first of `texts`."""

    parents: Positions
    kinds: Positions
    copies: Positions
    """How many posts each node stands for."""
    text_nodes: Positions
    texts: Embeddings

    def collapsed(self) -> Graph:
        """Merge the leaves that have the same parent and kind and no text.

        A GCN gives them equal states, so one node that counts several times is exact.
        """
        size = len(self.parents)
        distinct = np.zeros(size, bool)
        distinct[self.parents] = distinct[self.text_nodes] = True
        keys = np.where(distinct, np.arange(size), size + self.parents * len(KINDS) + self.kinds)
        _, kept, merged = np.unique(keys, return_index=True, return_inverse=True)
        return Graph(
            parents=merged[self.parents[kept]],
            kinds=self.kinds[kept],
            copies=np.bincount(merged, self.copies).astype(np.int64),
            text_nodes=merged[self.text_nodes],
            texts=self.texts,
        )


def drop_reply_texts(
    graphs: Sequence[Graph], chance: float, random: np.random.Generator
) -> list[Graph]:
    """The graphs, each having lost all its reply texts with this chance."""
    return [
        replace(graph, text_nodes=graph.text_nodes[:1], texts=graph.texts[:1]) if drop else graph
        for graph, drop in zip(graphs, random.random(len(graphs)) < chance, strict=True)
    ]


def build_graphs(views: Sequence[CascadeView], encoder: TextEncoder) -> list[Graph]:
    sources = encoder.sources([view.texts.get(0, "") for view in views])
    reply_nodes = [[node for node in view.texts if node] for view in views]
    replies = encoder.replies([text for view in views for node, text in view.texts.items() if node])
    reply_texts = np.split(replies, np.cumsum([len(nodes) for nodes in reply_nodes]))
    graphs = []
    for view, source, nodes, texts in zip(views, sources, reply_nodes, reply_texts, strict=False):
        kinds = np.where(view.reposts, REPOST, REPLY)
        kinds[0] = SOURCE
        graph = Graph(
            parents=without_cycles(view.parents),
            kinds=kinds,
            copies=np.ones(len(kinds), np.int64),
            text_nodes=np.array([0, *nodes]),
            texts=np.vstack([source, texts]),
        )
        graphs.append(graph.collapsed())
    return graphs
