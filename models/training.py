"""Training the fused model on labelled cascades."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from msgspec.structs import replace

from models.cascade import Cascade, CascadeView
from models.classes import Classes, class_of, scheme_of
from models.corpus import views_with_opinions
from models.detector import Detector
from models.errors import ModelError
from models.events import infer_events
from models.fade.debias import debias
from models.fade.graph import build_graphs, drop_reply_texts
from models.fade.network import Fade
from models.features import cascade_signals, fade_signal
from models.head import FusedHead, fit_head
from models.host import Host
from models.opinions import NO_HISTORY, Floats
from models.settings import ModelSettings
from models.splits import event_folds, events_for_splitting, topics_of
from models.text.encoder import TextEncoder
from models.tree import Positions

log = logging.getLogger(__name__)


def train_detector(
    cascades: Mapping[str, Cascade],
    labels: Mapping[str, str],
    given_events: Mapping[str, str],
    settings: ModelSettings,
    encoder: TextEncoder,
    host: Host,
) -> Detector:
    """Unlabelled cascades add only uncertainty to their sharers' opinions."""
    labels = {root: labels[root] for root in cascades if root in labels}
    classes = scheme_of(labels.values())
    sources = [
        source
        for root in sorted(labels)
        if (source := cascades[root].source) and class_of(labels[root], classes)
    ]
    names = [str(class_of(labels[source.id], classes)) for source in sources]
    if len(set(names)) < 2:
        found = f"only `{names[0]}`" if names else "no labelled cascade"
        raise ModelError(f"training needs labels of at least two classes, and found {found}")

    log.info("Embedding %s labelled cascades", f"{len(sources):,}")
    inferred = infer_events(topics_of(sources, encoder), settings.events)
    events = events_for_splitting(sources, labels, given_events, encoder, settings.events)
    events = _with_narrow_classes_spread(events, names, settings.folds)
    folds = event_folds(names, list(events.values()), settings.folds, settings.seed)
    views = [view for view in views_with_opinions(cascades, labels, events) if view.id in events]
    graphs = build_graphs(views, encoder)
    targets = np.array([classes.index(name) for name in names])
    groups = np.unique(list(events.values()), return_inverse=True)[1]

    def fit_fade(rows: Positions) -> Fade:
        torch.manual_seed(settings.seed)
        fade = Fade(encoder.dimension, len(classes), settings.fade, host)
        random = np.random.default_rng(settings.seed)
        fade.fit([graphs[row] for row in rows], targets[rows], groups[rows], random)
        return fade

    # The head must see FADE as it will behave on new events, pooled as the stream pools them,
    # and with reply texts as often missing as in FADE's own training.
    random = np.random.default_rng(settings.seed)
    unseen = drop_reply_texts(graphs, settings.fade.reply_dropout, random)
    held_out_logits = np.zeros((len(views), len(classes)))
    for number, (training, held_out) in enumerate(folds, 1):
        log.info("Training FADE: fold %d of %d", number, len(folds))
        logits = fit_fade(training).logits([unseen[row] for row in held_out])
        pools = [inferred[views[row].id] for row in held_out]
        held_out_logits[held_out] = debias(*logits, pools, settings.fade.bias_weight)
    log.info("Training FADE on all events, and the fused head")
    return Detector(
        settings=settings,
        classes=classes,
        encoder=encoder,
        centre=np.mean([graph.texts[0] for graph in graphs], axis=0, dtype=np.float32),
        fade=fit_fade(np.arange(len(views))),
        head=_fit_fused_head(views, held_out_logits, targets, groups, classes, settings),
    )


def _with_narrow_classes_spread(
    events: Mapping[str, str], names: Sequence[str], folds: int
) -> dict[str, str]:
    """In a class with fewer events than folds, make each cascade an event.

    Otherwise FADE would be tested on a class that it has hardly seen, and the head would learn
    to believe the opposite of what FADE says.
    """
    spread = Counter(name for name, _ in set(zip(names, events.values(), strict=True)))
    narrow = sorted(name for name, count in spread.items() if count < folds)
    for name in narrow:
        log.warning("`%s` has under %d events, so the model will be too sure of it", name, folds)
    pairs = zip(events.items(), names, strict=True)
    return {root: f"cascade:{root}" if name in narrow else event for (root, event), name in pairs}


def _fit_fused_head(
    views: Sequence[CascadeView],
    fade_logits: Floats,
    targets: Positions,
    groups: Positions,
    classes: Classes,
    settings: ModelSettings,
) -> FusedHead:
    # A new deployment knows no sharer, so each cascade also appears with its crowd blanked out.
    blanked = [replace(view, crowd=[], author=NO_HISTORY) for view in views]
    rows = [cascade_signals(v, classes, settings.base_uncertainty) for v in (*views, *blanked)]
    signals = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    signals["fade"] = np.tile(fade_signal(fade_logits), (2, 1))

    # A large event counts for less than its size, and each class keeps its true share.
    weights: Floats = 1 / np.sqrt(np.bincount(groups)[groups], dtype=np.float64)
    weights *= np.bincount(targets)[targets] / np.bincount(targets, weights)[targets]
    weights = np.concatenate([weights, weights * settings.blank_weight])
    return fit_head(signals, np.tile(targets, 2), weights, len(classes), settings.regularization)
