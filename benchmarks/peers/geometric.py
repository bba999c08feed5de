"""sentence-transformers in fp16 and PyTorch Geometric, with our weights, features and fusion.

python -m benchmarks.peers.geometric MODEL_FOLDER DEVICE CASCADES
"""

import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from benchmarks import gpu
from benchmarks.peers.sentences import embed
from benchmarks.results import print_lap
from models.fade.graph import Graph
from models.fade.network import Fade
from models.fade.predictors import Predictor
from models.settings import EncoderSettings

# PyTorch Geometric 2.8 calls this on import, for layers not used here. torch 2.16 lacks it.
torch.jit.script = getattr(torch.jit, "script", lambda definition: definition)

from torch_geometric.data import Batch, Data  # noqa: E402
from torch_geometric.nn import GCNConv, global_mean_pool  # noqa: E402
from torch_geometric.utils import to_undirected  # noqa: E402

BATCH_SIZE = 512


class Encoder:
    def __init__(self, settings: EncoderSettings, device: torch.device) -> None:
        self.settings = settings
        dtype = torch.float16 if device.type == "cuda" else torch.float32
        self._model = SentenceTransformer(
            settings.name, device=str(device), model_kwargs={"dtype": dtype}
        )
        self._model.max_seq_length = settings.max_tokens
        self.dimension = self.sources(["a"]).shape[1]

    def sources(self, texts: Sequence[str]) -> np.ndarray:
        return embed(self._model, texts, BATCH_SIZE).astype(np.float16)

    replies = sources


class Network(torch.nn.Module):
    def __init__(self, trained: Predictor) -> None:
        super().__init__()
        ours, self.classifier = trained.encoder, trained.classifier
        first = torch.cat([ours.text_weight * ours.text_scale, ours.kind_weight])
        self.layers = torch.nn.ModuleList()
        for weight, bias in zip((first, ours.second_weight), ours.biases, strict=True):
            self.layers.append(layer := GCNConv(*weight.shape))
            layer.load_state_dict({"lin.weight": weight.T, "bias": bias})

    def forward(self, batch: Batch) -> torch.Tensor:
        states = batch.x
        for layer in self.layers:
            states = layer(states, batch.edge_index).relu()
        return self.classifier(global_mean_pool(states, batch.batch))


class Predictors:
    """For graphs in which every post has a text, so that no leaves are merged."""

    def __init__(self, fade: Fade) -> None:
        self._device = fade.host.device
        self._networks = [Network(part).to(self._device) for part in (fade.target, fade.event_only)]

    @torch.inference_mode()
    def read(
        self, graphs: Sequence[Graph], explain: bool
    ) -> tuple[np.ndarray, np.ndarray, list[object]]:
        batch = Batch.from_data_list([_as_data(graph) for graph in graphs]).to(self._device)
        batch.x, batch.edge_index = batch.x.float(), to_undirected(batch.edge_index)
        target, event_only = (network(batch).double().cpu().numpy() for network in self._networks)
        return target, event_only, []


def _as_data(graph: Graph) -> Data:
    features = np.hstack([graph.texts, np.eye(3, dtype=np.float16)[graph.kinds]])
    edges = np.stack([graph.parents, np.arange(len(graph.parents))])[:, 1:]
    return Data(torch.from_numpy(features), torch.from_numpy(edges))


def main(folder: Path, device: torch.device, cascades: int) -> None:
    detector = gpu.load_model(
        folder, device, Encoder(gpu.read_card(folder).settings.encoder, device)
    )
    detector, views = replace(detector, fade=Predictors(detector.fade)), gpu.make_views(cascades)
    probabilities, usage = gpu.timed(lambda some: gpu.judge(detector, some), views)
    (folder / "peer").write_text(json.dumps(probabilities.tolist()))
    print_lap(sum(view.posts for view in views), usage)


if __name__ == "__main__":
    main(Path(sys.argv[1]), torch.device(sys.argv[2]), int(sys.argv[3]))
