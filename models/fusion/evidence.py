"""The sharers and replies that move a verdict most."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from models.classes import Classes
from models.fusion.head import Head
from models.fusion.profile import Profile
from models.fusion.scene import Scene
from models.opinions import Floats, beliefs

NAMED = 3
SMALLEST_EFFECT = 0.001

Effects = dict[str, float]
"""By id: the change in the log-odds of the label against the runner-up. The largest is first."""

ReplyLogits = dict[str, tuple[list[float], list[float]]]
"""By id: what a reply's text adds to the logits of the `replies` expert, and to FADE's."""


def strongest(ids: Sequence[str], effects: Floats) -> Effects:
    order = np.argsort(-np.abs(effects).round(9), kind="stable")[:NAMED]
    return {ids[row]: float(effects[row]) for row in order if abs(effects[row]) >= SMALLEST_EFFECT}


def sharer_effects(
    head: Head,
    scene: Scene,
    profiles: Sequence[Profile],
    directions: Floats,
    classes: Classes,
    alpha: float,
) -> list[Effects]:
    """What each judged cascade would lose if one of its sharers had no history.

    `directions` [judged, classes] turns a change in the head's logits into one in log-odds.
    """
    # In order of name, so that ties do not depend on the order in which histories came.
    users = [sorted(profile.known) for profile in profiles]
    # Most sharers have one of a few histories, so each distinct case is worked out once.
    cases: dict[tuple[int, bool, tuple[int, ...]], int] = {}
    case_of = [
        [
            cases.setdefault((line, user == profile.author, profile.known[user]), len(cases))
            for user in users[line]
        ]
        for line, profile in enumerate(profiles)
    ]
    if not cases:
        return [{} for _ in profiles]
    lines, is_author, histories = map(list, zip(*cases, strict=True))
    belief = beliefs(histories, classes, alpha)
    before = scene.only(np.array(lines))
    after = replace(
        before,
        crowd_belief=before.crowd_belief - belief,
        author_belief=before.author_belief - belief * np.array(is_author)[:, None],
    )
    with_them, without = (
        sum(head.parts(version.features(), version.maturity).values())
        for version in (before, after)
    )
    effects = ((with_them - without) * directions[lines]).sum(axis=1)
    return [strongest(names, effects[rows]) for names, rows in zip(users, case_of, strict=True)]


def notable_replies(ids: Sequence[str], logits: Floats, gains: Floats) -> ReplyLogits:
    """Of [replies, 2 experts, classes], those that most separate any two classes."""
    blended = gains @ logits
    gaps = np.abs(blended[:, :, None] - blended[:, None, :])
    first, second = np.triu_indices(logits.shape[2], 1)
    rows = np.unique(np.argsort(-gaps[:, first, second], axis=0, kind="stable")[:NAMED])
    return {ids[row]: (logits[row, 0].tolist(), logits[row, 1].tolist()) for row in rows}


def reply_effects(replies: Mapping[str, object], directions: Floats) -> Effects:
    """`directions` [2 experts, classes] turns a reply's logits into log-odds."""
    logits = np.array(list(replies.values())).reshape(-1, *directions.shape)
    return strongest(list(replies), (logits * directions).sum(axis=(1, 2)))
