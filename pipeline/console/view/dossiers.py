"""Answers about one cascade or one account."""

import heapq
from collections import Counter
from http import HTTPStatus

from models.cascade import MAX_VIEW_TEXTS
from models.tree import without_cycles
from pipeline.console.api.answers import Account, Dossier, Link, Reply, Sharer, Spread
from pipeline.console.api.endpoint import RefusalError
from pipeline.console.view.crowds import linked, opinion_of
from pipeline.console.view.view import View
from pipeline.nodes import to_post

SHOWN_LABELS = 100
SHOWN_LINKS = 8
SHOWN_SHARES = 200


def dossier(view: View, root: str) -> Dossier:
    if not (verdict := view.verdicts.get(root)):
        reason = "this cascade has no verdict: it may have been deleted, or have closed"
        raise RefusalError(HTTPStatus.NOT_FOUND, reason)
    cascade, evidence = view.posts.cascade(root), verdict.evidence
    links = heapq.nsmallest(SHOWN_LINKS, linked(view, root).items(), lambda p: (-p[1], p[0]))
    return Dossier(
        entry=view.entry(root),
        history=view.verdicts.history(root),
        labels=view.labels.of(root, SHOWN_LABELS),
        sharers=evidence.sharers,
        known_sharers=evidence.known_sharers,
        signals=evidence.signals,
        # Until it is revised, a verdict may name an account or a reply that has been erased.
        top_sharers=[
            Sharer(sharer.id, sharer.effect, opinion_of(view, sharer.id, root))
            for sharer in evidence.top_sharers
            if sharer.id in cascade.sharers
        ],
        top_replies=[
            Reply(to_post(node), reply.effect)
            for reply in evidence.top_replies
            if (node := cascade.nodes.get(reply.id))
        ],
        links=[Link(view.entry(other), accounts) for other, accounts in links],
    )


def spread(view: View, root: str) -> Spread:
    if not (posts := view.posts.earliest(root)):
        raise RefusalError(HTTPStatus.NOT_FOUND, "the console does not hold this cascade's source")
    opinions = (opinion_of(view, author, root) for author in posts.authors)
    return Spread(
        parents=without_cycles(posts.parents).tolist(),
        delays=posts.delays,
        reposts=posts.reposts,
        authors=posts.authors,
        leanings=[round(opinion.trust - opinion.distrust, 3) for opinion in opinions],
        texts=posts.texts,
        posts=posts.posts,
        texts_full=len(posts.texts) == MAX_VIEW_TEXTS,
    )


def account(view: View, name: str) -> Account:
    if not (shared := view.posts.ledger.shared_by(name)):
        raise RefusalError(HTTPStatus.NOT_FOUND, "the console holds no post by this account")
    labels = {root: str(given.label) for root in shared if (given := view.labels.standing(root))}
    roots = heapq.nsmallest(SHOWN_SHARES, shared, lambda root: (root not in labels, root))
    entries = [view.entry(root) for root in roots]
    return Account(name, opinion_of(view, name), len(shared), Counter(labels.values()), entries)
