"""Both predictors together: fitting them, and reading graphs with them."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import nn

from models.fade.batch import GraphBatch
from models.fade.graph import Graph, drop_reply_texts
from models.fade.predictors import EventOnlyPredictor, TargetPredictor
from models.host import Host, on_one_thread
from models.opinions import Floats
from models.settings import FadeSettings
from models.tree import Positions

GRAPHS_PER_PASS = 64
MIN_STEPS_PER_EPOCH = 8


class Fade(nn.Module):
    def __init__(self, dimension: int, classes: int, settings: FadeSettings, host: Host) -> None:
        super().__init__()
        self.settings = settings
        self.host = host
        self.target = TargetPredictor(dimension, classes, settings)
        self.event_only = EventOnlyPredictor(dimension, classes, settings)
        self.to(host.device)

    @on_one_thread()
    def read(
        self, graphs: Sequence[Graph], explain: bool = False
    ) -> tuple[Floats, Floats, list[Floats]]:
        """Each graph's target and event-only logits, before pooling over events.

        With `explain`, also what each of its texts adds to the target logits, to first order.
        """
        logits, effects = [], []
        for start in range(0, len(graphs), GRAPHS_PER_PASS):
            some = graphs[start : start + GRAPHS_PER_PASS]
            batch = GraphBatch(some, self.host)
            volumes = batch.texts.new_ones(len(batch.texts), 1, requires_grad=True)
            with torch.set_grad_enabled(explain):
                target = self.target(batch, volumes)
            with torch.no_grad():
                logits.append(torch.stack([target, self.event_only(batch)]))
            if explain:
                ends = np.cumsum([len(graph.texts) for graph in some])
                effects += np.split(_slopes(target, volumes), ends[:-1])
        target_logits, event_only = torch.cat(logits, dim=1).double().cpu().numpy()
        return target_logits, event_only, effects

    @on_one_thread()
    def fit(
        self,
        graphs: Sequence[Sequence[Graph]],
        labels: Positions,
        events: Positions,
        random: np.random.Generator,
    ) -> None:
        """Each cascade has a graph for each age. It is shown finished half the time.

        The predictors share no weights, so one optimiser still trains them independently.
        """
        optimizer = torch.optim.Adam(self.parameters(), self.settings.learning_rate)
        size = min(self.settings.batch_size, max(2, len(graphs) // MIN_STEPS_PER_EPOCH))
        label_of, event_of = torch.from_numpy(np.stack([labels, events])).to(self.host.device)

        def batches(order: Positions) -> Iterator[tuple[GraphBatch, list[int]]]:
            for start in range(0, len(order), size):
                rows = order[start : start + size].tolist()
                ages = random.integers(len(graphs[0]), size=len(rows))
                ages[random.random(len(rows)) < 1 / 3] = -1
                chosen = [graphs[row][age] for row, age in zip(rows, ages.tolist(), strict=True)]
                chosen = drop_reply_texts(chosen, self.settings.reply_dropout, random)
                yield GraphBatch(chosen, self.host), rows

        for _ in range(
            min(self.settings.epochs, max(1, self.settings.max_examples // len(graphs)))
        ):
            shuffled = random.permutation(len(graphs))
            # The event-only predictor needs the members of an event side by side.
            places = random.permutation(events.max() + 1)[events[shuffled]]
            by_event = shuffled[np.argsort(places, kind="stable")]
            pairs = zip(batches(shuffled), batches(by_event), strict=True)
            for (mixed, rows), (grouped, members) in pairs:
                loss = self.target.loss(mixed, label_of[rows])
                loss += self.event_only.loss(grouped, label_of[members], event_of[members])
                optimizer.zero_grad()
                loss.backward()  # type: ignore[no-untyped-call]
                optimizer.step()


def _slopes(logits: torch.Tensor, volumes: torch.Tensor) -> Floats:
    """[texts, classes]: the slope of each class's lead over the first, in each text's volume."""
    leads = (logits[:, 1:] - logits[:, :1]).sum(dim=0)
    slopes = [torch.autograd.grad(lead, volumes, retain_graph=True)[0] for lead in leads]
    return torch.cat([torch.zeros_like(volumes), *slopes], dim=1).double().cpu().numpy()
