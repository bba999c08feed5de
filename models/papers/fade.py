"""The FADE paper's experiments (arXiv 2403.00037, section 4), with epochs chosen on validation."""

import logging
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from scipy.special import softmax

from models.corpus import Corpus
from models.evaluation.folds import plan_folds
from models.evaluation.scores import Predictions, Scores, score
from models.evaluation.task import Bench
from models.events import event_numbers
from models.fade.debias import debias
from models.fade.graph import build_graphs
from models.opinions import Floats
from models.papers import baselines, networks, published
from models.papers.fitting import Trace, best_check, fit
from models.papers.results import Reproduction, Sweep
from models.papers.sides import Side
from models.settings import FadeSettings
from models.splits import event_folds, events_for_splitting, numbered, topics_of

log = logging.getLogger(__name__)

BETA = 0.1
BETAS = [0.0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0]
RATES = [0.0, 0.1, 0.2, 0.3, 0.5, 0.8]
# Each row's network, and how much of the event-only predictor is taken from it.
ROWS: dict[str, tuple[type[networks.Network], float]] = {
    "FADE": (networks.Adaptive, BETA),
    "BERT only": (baselines.BertOnly, 0),
    "BiGCN": (baselines.BiGcn, 0),
    "PSA-S": (baselines.PublisherSum, 0),
    "PSA-M": (baselines.PublisherMean, 0),
    "no augmentation": (networks.Unaugmented, BETA),
    "no debiasing": (networks.Adaptive, 0),
    "manual augmentation": (networks.ManuallyAugmented, BETA),
    "adversarial debiasing": (networks.Adversarial, 0),
    "reweighting": (networks.Reweighted, 0),
}
PERTURBED = ("FADE", "BiGCN", "PSA-S")
GIVEN_EVENTS = "FADE, with the test events' ids"
BEST_EPOCH = "FADE, at the epoch that is best on the test set"


def reproduce_fade(corpus: Corpus, seeds: int, epochs: int, bench: Bench) -> Reproduction:
    (training, validation, test), rule = _split(corpus, bench)
    # The paper's α is 1 for its two-class corpus.
    contrast = 1.0 if len(corpus.classes) == 2 else 10.0
    settings = FadeSettings(hidden=128, contrast_weight=contrast, epochs=epochs)
    kinds = [kind for kind, _ in ROWS.values()] + [networks.EventOnly]
    found: defaultdict[str, list[Floats]] = defaultdict(list)
    for seed in range(bench.settings.seed, bench.settings.seed + seeds):
        traces: dict[type[networks.Network], Trace] = {}
        for kind in dict.fromkeys(kinds):
            log.info("Seed %d: training %s", seed, kind.__name__)
            traces[kind] = fit(kind, training, len(corpus.classes), settings, seed)
        for name, logits in _experiments(traces, validation, test, seed).items():
            found[name].append(logits)

    def scores(name: str) -> Scores:
        odds = softmax(np.concatenate(found[name]), axis=1)
        labels, events = np.tile(test.labels, seeds), np.tile(test.given_events, seeds)
        runs = np.arange(seeds).repeat(len(test.labels))
        return score(Predictions(odds, labels, events, runs), corpus.classes)

    def curve(names: list[str]) -> list[float]:
        return [scores(name).accuracy.value for name in names]

    betas = {"FADE": curve([f"β {beta}" for beta in BETAS])}
    rates = {name: curve([_perturbed(name, rate) for rate in RATES]) for name in PERTURBED}
    return Reproduction(
        paper="FADE",
        rule=rule,
        seeds=seeds,
        ours={name: scores(name) for name in [*ROWS, _perturbed("FADE", RATES[-1])]},
        published=published.for_fade(len(corpus.truth)),
        diagnostics={name: scores(name) for name in (GIVEN_EVENTS, BEST_EPOCH)},
        sweeps=[
            Sweep("Debiasing", "β", BETAS, betas),
            Sweep("Edges moved and texts blanked", "rate", RATES, rates),
        ],
    )


def _experiments(
    traces: Mapping[type[networks.Network], Trace], validation: Side, test: Side, seed: int
) -> dict[str, Floats]:
    """The test logits of each row, sweep point and diagnostic."""
    bias = traces[networks.EventOnly]

    def logits(name: str, side: Side, check: int, beta: float, given: bool = False) -> Floats:
        target = traces[ROWS[name][0]].logits(side, check)
        events = side.given_events if given else side.inferred_events
        return debias(target, bias.logits(side, check), events, beta) if beta else target

    def best_on(side: Side, name: str) -> int:
        every = [logits(name, side, check, ROWS[name][1]) for check in range(len(bias.states))]
        return best_check(np.array(every), side)

    checks = {name: best_on(validation, name) for name in ROWS}
    found = {name: logits(name, test, checks[name], beta) for name, (_, beta) in ROWS.items()}
    found |= {f"β {beta}": logits("FADE", test, checks["FADE"], beta) for beta in BETAS}
    found[GIVEN_EVENTS] = logits("FADE", test, checks["FADE"], BETA, given=True)
    found[BEST_EPOCH] = logits("FADE", test, best_on(test, "FADE"), BETA)
    for rate in RATES:
        damaged = test.perturbed(rate, np.random.default_rng(seed))
        for name in PERTURBED:
            found[_perturbed(name, rate)] = logits(name, damaged, checks[name], ROWS[name][1])
    return found


def _perturbed(name: str, rate: float) -> str:
    return f"{name}, {rate:.0%} perturbed"


def _split(corpus: Corpus, bench: Bench) -> tuple[list[Side], str]:
    """Training, validation and test sides. The split is the same for every seed."""
    events = events_for_splitting(corpus, bench.encoder, bench.settings.events)

    def divided(roots: list[str], folds: int) -> list[list[str]]:
        """All folds but one, and that one: the nearest to its share of the cascades."""
        labels, groups = (numbered(map(table.get, roots)) for table in (corpus.truth, events))
        options = event_folds(
            labels, groups, min(folds, int(groups.max()) + 1), bench.settings.seed
        )
        chosen = min(options, key=lambda fold: abs(len(fold[1]) * folds - len(roots)))
        return [[roots[row] for row in rows] for rows in chosen]

    if corpus.test_ids:
        plan = plan_folds(corpus, events, "official", bench.settings.seed)
        rest, test = (
            [r for r in corpus.truth if (r in corpus.test_ids) == t] for t in (False, True)
        )
        rule = plan.rule
    else:
        (rest, test), rule = (
            divided(list(corpus.truth), 4),
            "whole events, a quarter of the cascades",
        )
    sides = [_side(roots, corpus, events, bench) for roots in (*divided(rest, 8), test)]
    return sides, f"{rule}; epochs are chosen on other events, an eighth of the rest"


def _side(roots: list[str], corpus: Corpus, events: Mapping[str, str], bench: Bench) -> Side:
    log.info("Embedding every text of %s cascades", f"{len(roots):,}")
    cascades = [corpus.cascades[root] for root in roots]
    sources = [cascade.nodes[cascade.root] for cascade in cascades]
    return Side(
        graphs=build_graphs([view for c in cascades if (view := c.view())], bench.encoder),
        labels=np.array([corpus.classes.index(corpus.truth[root]) for root in roots]),
        given_events=numbered(events[root] for root in roots),
        inferred_events=event_numbers(topics_of(sources, bench.encoder), bench.settings.events),
        authors=numbered(source.author or source for source in sources),
        host=bench.host,
    )
