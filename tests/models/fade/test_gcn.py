from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from models.fade.batch import GraphBatch
from models.fade.gcn import GraphEncoder
from models.fade.graph import KINDS, REPLY, REPOST, SOURCE, Graph

DIMENSION = 6


def random_graph(seed, size=40):
    random = np.random.default_rng(seed)
    parents = np.array([0] + [random.integers(min(node, 5)) for node in range(1, size)])
    kinds = np.array([SOURCE, *random.choice([REPLY, REPOST], size - 1)])
    text_nodes = np.unique([0, *random.integers(size, size=4)])
    texts = random.normal(size=(len(text_nodes), DIMENSION)).astype(np.float16)
    return Graph(parents, kinds, np.ones(size, np.int64), text_nodes, texts)


@pytest.fixture
def gcn():
    torch.manual_seed(0)
    encoder = GraphEncoder(DIMENSION, hidden=5)
    torch.nn.init.normal_(encoder.biases, std=0.3)
    return encoder


def dense_input(graph, gcn):
    """Node features, the adjacency with self-loops, and each layer's weight and bias."""
    size = len(graph.parents)
    texts = torch.zeros(size, DIMENSION)
    texts[graph.text_nodes] = torch.from_numpy(graph.texts).float() * gcn.text_scale
    adjacency = torch.eye(size)
    adjacency[range(size), graph.parents] = adjacency[graph.parents, range(size)] = 1
    weights = [torch.cat([gcn.text_weight, gcn.kind_weight]), gcn.second_weight]
    features = torch.hstack([texts, torch.eye(len(KINDS))[graph.kinds]])
    return features, adjacency, list(zip(weights, gcn.biases, strict=True))


def test_a_batch_of_collapsed_graphs_equals_the_formula_on_each_whole_graph(gcn, host):
    graphs = [random_graph(0), random_graph(1, size=1), random_graph(2)]
    expected = []
    for graph in graphs:
        states, adjacency, layers = dense_input(graph, gcn)
        scale = torch.diag(adjacency.sum(dim=1) ** -0.5)
        for weight, bias in layers:
            states = torch.relu(scale @ adjacency @ scale @ states @ weight + bias)
        expected.append(states.mean(dim=0))
    collapsed = [graph.collapsed() for graph in graphs]
    assert len(collapsed[0].parents) < 25
    assert_close(gcn(GraphBatch(collapsed, host)), torch.stack(expected))


@pytest.mark.parametrize("backend", ["torch", "dgl"])
def test_each_back_end_equals_dgl_graphconv_in_output_and_gradient(gcn, host, backend, monkeypatch):
    monkeypatch.setenv("DGLBACKEND", "pytorch")
    dgl = pytest.importorskip("dgl", reason="needs `make dgl`")
    from dgl.nn import GraphConv

    graph = random_graph(3)
    states, adjacency, layers = dense_input(graph, gcn)
    reference = dgl.graph(tuple(adjacency.nonzero().T))
    for weight, bias in layers:
        convolve = GraphConv(*weight.shape, norm="both", weight=False, bias=False)
        states = torch.relu(convolve(reference, states, weight=weight) + bias)

    expected = states.mean(dim=0)
    actual = gcn(GraphBatch([graph.collapsed()], replace(host, backend=backend)))[0]
    assert_close(actual, expected)
    gradients = [torch.autograd.grad(x.sum(), list(gcn.parameters())) for x in (actual, expected)]
    assert_close(*gradients)
