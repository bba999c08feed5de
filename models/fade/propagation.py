"""Weighted message passing, on torch's sparse matrices or on DGL. Both give the same result."""

import os
import warnings
from collections.abc import Callable

import torch
from torch import Tensor

from models.errors import ModelError

Propagate = Callable[[Tensor], Tensor]


def on_torch(targets: Tensor, senders: Tensor, weights: Tensor, nodes: int) -> Propagate:
    starts = torch.searchsorted(targets, torch.arange(nodes + 1, device=targets.device))
    with warnings.catch_warnings(action="ignore"):  # "CSR support is in beta"
        matrix = torch.sparse_csr_tensor(starts, senders, weights, (nodes, nodes))
    return lambda states: matrix @ states


def on_dgl(targets: Tensor, senders: Tensor, weights: Tensor, nodes: int) -> Propagate:
    os.environ.setdefault("DGLBACKEND", "pytorch")
    try:
        import dgl
    except ImportError as error:
        raise ModelError("the DGL back end needs DGL, which `make dgl` installs") from error
    graph = dgl.graph((senders, targets), num_nodes=nodes)
    return lambda states: dgl.ops.u_mul_e_sum(graph, states, weights[:, None])


PROPAGATORS = {"torch": on_torch, "dgl": on_dgl}
