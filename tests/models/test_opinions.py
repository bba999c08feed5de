from functools import reduce

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.cascade import Node
from models.classes import FOUR_CLASSES, LABELS, TWO_CLASSES, scheme_of
from models.corpus import assemble, views_with_opinions
from models.ledger import EXACT_SHARES, STEPS, ShareLedger
from models.opinions import consensus

ALPHA = 0.1


def user_opinion(labels, classes):
    """The talk's formula, written out."""
    two = classes == TWO_CLASSES
    real = sum(label in (["non-rumor"] if two else ["non-rumor", "true"]) for label in labels)
    fake = sum(
        label in (["true", "false", "unverified", "rumor"] if two else ["false"])
        for label in labels
    )
    n = len(labels)
    return (
        (1 - ALPHA) * real / n,
        (1 - ALPHA) * fake / n,
        (1 - ALPHA) * (n - real - fake) / n + ALPHA,
    )


def fuse(a, b):
    scale = a[2] + b[2] - a[2] * b[2]
    return (
        (a[0] * b[2] + b[0] * a[2]) / scale,
        (a[1] * b[2] + b[1] * a[2]) / scale,
        a[2] * b[2] / scale,
    )


def cascades_of(shares):
    sources = [Node(root, 0, "source", root) for _, root in shares]
    return assemble(
        sources + [Node(user + root, 1, "repost", root, author=user) for user, root in shares]
    )


roots = st.sampled_from("abcde")


@given(
    st.sets(st.tuples(st.sampled_from("uvwxyz"), roots)),
    st.dictionaries(roots, st.sampled_from(LABELS)),
    st.sampled_from([FOUR_CLASSES, TWO_CLASSES]),
)
def test_the_opinion_is_the_pairwise_consensus_of_sharers_without_the_own_label(
    shares, labels, classes
):
    for view in views_with_opinions(cascades_of(shares), labels):
        visible = labels | {view.id: None}
        opinions = [
            user_opinion([visible.get(item) for who, item in shares if who == user], classes)
            for user, root in shares
            if root == view.id
        ]
        assert consensus(view.crowd, classes, ALPHA) == pytest.approx(reduce(fuse, opinions))


def test_a_huge_crowd_does_not_underflow():
    trust, distrust, uncertainty = consensus([((3, 1, 0, 1, 0, 0), 1_000_000)], FOUR_CLASSES, ALPHA)
    assert trust == pytest.approx(0.5, abs=1e-5) == distrust
    assert uncertainty > 0


def test_with_events_a_cascade_sees_no_label_of_its_own_event():
    cascades = cascades_of([("u", "a"), ("u", "b"), ("u", "c")])
    labels, events = {"a": "false", "b": "false", "c": "true"}, {"a": "e", "b": "e"}
    a, _, c = views_with_opinions(cascades, labels, events)
    assert a.crowd == [((3, 0, 1, 0, 0, 0), 1)]
    assert c.crowd == [((3, 0, 0, 2, 0, 0), 1)]


def test_the_scheme_follows_the_training_labels():
    assert scheme_of(["non-rumor", "rumor", "rumor", "false"]) == TWO_CLASSES
    assert scheme_of(["non-rumor", "true", "false", "rumor"]) == FOUR_CLASSES


def test_a_prolific_account_has_a_rounded_history_that_seldom_changes():
    ledger, changes = ShareLedger(), 0
    for number in range(20 * EXACT_SHARES):
        ledger.set_label(str(number), "false" if number % 4 == 0 else None)
        changes += ledger.set_share("bot", str(number), shared=True) and number > EXACT_SHARES
    assert changes == 0
    total, _, _, false, _, _ = ledger.history("bot", "1")
    assert false / total == pytest.approx(1 / 4, abs=1 / STEPS)
