"""Both predictors together: fitting them, and reading graphs with them."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import nn

from models.fade.batch import GraphBatch
from models.fade.graph import Graph, drop_reply_texts
from models.fade.predictors import EventOnlyPredictor, TargetPredictor
from models.host import Host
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

    @torch.no_grad()
    def logits(self, graphs: Sequence[Graph]) -> tuple[Floats, Floats]:
        """The target and event-only logits of each graph, before pooling over events."""
        parts = []
        for start in range(0, len(graphs), GRAPHS_PER_PASS):
            batch = GraphBatch(graphs[start : start + GRAPHS_PER_PASS], self.host)
            parts.append(torch.stack([self.target(batch), self.event_only(batch)]))
        target, event_only = torch.cat(parts, dim=1).double().cpu().numpy()
        return target, event_only

    def fit(
        self,
        graphs: Sequence[Graph],
        labels: Positions,
        events: Positions,
        random: np.random.Generator,
    ) -> None:
        """The predictors share no weights, so one optimiser still trains them independently."""
        optimizer = torch.optim.Adam(self.parameters(), self.settings.learning_rate)
        size = min(self.settings.batch_size, max(2, len(graphs) // MIN_STEPS_PER_EPOCH))
        label_of, event_of = torch.from_numpy(np.stack([labels, events])).to(self.host.device)

        def batches(order: Positions) -> Iterator[tuple[GraphBatch, list[int]]]:
            for start in range(0, len(order), size):
                rows = order[start : start + size].tolist()
                chosen = [graphs[row] for row in rows]
                chosen = drop_reply_texts(chosen, self.settings.reply_dropout, random)
                yield GraphBatch(chosen, self.host), rows

        for _ in range(self.settings.epochs):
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
