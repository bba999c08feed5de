from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from models.classes import FOUR_CLASSES
from models.corpus import assemble, views_with_opinions
from models.opinions import consensus
from pipeline.archive.tables import Row
from pipeline.console.api.answers import Agreement
from pipeline.console.api.endpoint import RefusalError
from pipeline.console.api.questions import Filters, Paged, Sorted
from pipeline.console.view import crowds, dossiers, listings
from pipeline.console.view.activity import GRACE_SECONDS
from pipeline.console.view.verdicts import KEPT_ESTIMATES
from pipeline.console.view.view import View
from pipeline.dumps.sample import make_sample
from pipeline.nodes import to_node
from pipeline.state.database import Database
from tests.workload import make_workload
from topics.messages import Evidence, Influence, Label, Opinion, Post, Verdict

START = datetime(2024, 1, 1, tzinfo=UTC)
NOW = START.timestamp() + 86_400


@pytest.fixture
def database(tmp_path):
    database = Database(tmp_path / "view.sqlite")
    yield database
    database.delete()


@pytest.fixture
def view(database):
    return View(database)


def send(view, *messages, at=NOW):
    view.add_input(Row(message, int(at * 1000), offset) for offset, message in enumerate(messages))


def source(root, text="a claim", author="ann"):
    return Post(root, "source", START, author=author, text=text)


def judge(view, root, risk=0.5, **fields):
    verdict = {
        "label": "false" if risk > 0.5 else "true",
        "probabilities": {"non-rumor": 0, "true": 1 - risk, "false": risk, "unverified": 0},
        "confident": abs(risk - 0.5) > 0.3,
        "fade": {},
        "opinion": Opinion(0, 0, 1),
        "posts": 1,
        "event": root,
        "evidence": Evidence(1, 0, {}),
        "model": "m",
        "revision": 1,
        "time": START,
    }
    view.add_verdicts([(root, Verdict(root, **verdict | fields))])


def ids(view, **asked):
    return [entry.id for entry in listings.queue(view, Sorted(**asked)).entries]


@pytest.fixture
def desk(view):
    judge(view, "wide", 0.6, posts=1000, event="flood")
    send(view, source("wide", "Die Straße is 100% flooded"), source("sure", author="did:plc:bo"))
    send(view, source("calm", "All is well"), Label("calm", "true"))
    judge(view, "sure", 0.9, posts=10, event="flood")
    judge(view, "calm", 0.1, posts=5000)
    return view


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({}, "wide sure calm"),
        ({"order": "risk"}, "sure wide calm"),
        ({"order": "reach"}, "calm wide sure"),
        ({"offset": 1, "limit": 1}, "sure"),
        ({"estimate": "false", "confident": True}, "sure"),
        ({"event": "flood"}, "wide sure"),
        ({"labelled": True}, "calm"),
        ({"search": "flooded STRASSE"}, "wide"),
        ({"search": "did:plc:bo"}, "sure"),
        ({"search": "%"}, "wide"),
        ({"search": "' OR 1 --"}, ""),
    ],
)
def test_the_queue_is_ordered_filtered_and_searched(desk, asked, expected):
    assert ids(desk, **asked) == expected.split()


def test_events_sum_the_cascades_that_pass_the_filters(desk):
    flood, calm = listings.events(desk, Paged()).events
    assert (flood.cascades, flood.posts, flood.top.id) == (2, 1010, "wide")
    assert (calm.estimates, calm.labelled) == ({"true": 1}, 1)
    assert listings.events(desk, Paged(confident=True)).events[0].top.id == "sure"


def test_a_tombstone_takes_a_cascade_and_its_history_out(desk):
    judge(desk, "wide", 0.2, revision=2)
    desk.add_verdicts([("wide", None)])
    assert ids(desk) == ["sure", "calm"]
    with pytest.raises(RefusalError, match="no verdict"):
        dossiers.dossier(desk, "wide")
    judge(desk, "wide", 0.3, revision=3)
    assert len(dossiers.dossier(desk, "wide").history) == 1


def test_history_has_the_first_verdict_and_the_latest_changes_and_no_stale_revision(view):
    for revision in range(200):
        judge(view, "a", 0.1 + revision // 2 % 2 / 2, revision=revision, posts=1000 + revision)
    judge(view, "a", 0.99, revision=5)
    posts = [estimate.posts - 1000 for estimate in view.verdicts.history("a")]
    assert posts == [0, *range(202 - 2 * KEPT_ESTIMATES, 200, 2), 199]


def test_the_latest_label_stands_and_a_future_one_counts_from_its_arrival(view):
    long_ago = datetime.fromisoformat("0001-01-01T00:00+14:00")
    send(view, source("a"), Label("a", "true", START + timedelta(days=999)))
    send(view, Label("a", "false"), Label("a", "unverified", long_ago), at=NOW + 1)
    assert [given.label for given in view.labels.of("a", 9)] == ["false", "true", "unverified"]
    assert dossiers.account(view, "ann").opinion.distrust == pytest.approx(0.9)
    send(view, Label("a", None), at=NOW + 2)
    assert view.entry("a").label is None
    assert dossiers.account(view, "ann").opinion.uncertainty == 1


def test_agreement_is_with_the_verdict_before_each_standing_label(view):
    for root in ("right", "wrong", "retracted"):
        judge(view, root, 0.9)
    send(view, Label("right", "false"), Label("wrong", "true"), Label("retracted", "false"))
    send(view, Label("retracted", None), Label("unjudged", "true"), at=NOW + 1)
    judge(view, "wrong", 0.1, revision=2, time=START + timedelta(days=2))
    assert listings.agreement(view) == [Agreement("2024-01-02", labels=2, agreed=1)]


def test_a_disordered_stream_read_twice_gives_the_cascades_that_score_reads(view, database):
    posts = [message for message in make_workload(3000, seed=1) if isinstance(message, Post)]
    for start in [*range(0, len(posts), 500), 0, 500]:
        send(view, *posts[start : start + 500])
        database.spill()
    expected = views_with_opinions(assemble(map(to_node, posts)), {})
    assert [view.posts.earliest(cascade.id) for cascade in expected] == expected
    assert set(view.posts.sources) == {cascade.id for cascade in expected}
    for cascade in expected:
        assert set(view.posts.ledger.sharers_of(cascade.id)) == set(cascade.authors) - {""}


def test_a_suggestion_says_exactly_what_its_label_removes(view):
    sample = make_sample(12)
    labels = {label.id: label.label for label in sample.labels[::2]}

    def opinions(labels):
        found = views_with_opinions(sample.cascades, labels)
        return {c.id: Opinion(*consensus(c.crowd, FOUR_CLASSES, 0.1)) for c in found}

    send(view, *sample.posts, *sample.labels[::2])
    for root, opinion in (before := opinions(labels)).items():
        judge(view, root, opinion=opinion)
    unlabelled = before.keys() - labels.keys()
    assert set(listings.candidates(view, Filters())) == unlabelled
    root = min(unlabelled)
    after = opinions(labels | {root: "false"})
    falls = {other: before[other].uncertainty - after[other].uncertainty for other in unlabelled}
    falls = {other: fall for other, fall in falls.items() if fall > 1e-12}
    assert len(falls) > 3
    assert crowds.uncertainty_removed(view, root) == pytest.approx(falls)


def test_evidence_does_not_name_what_was_erased_before_the_verdict_is_revised(view):
    send(view, source("a"), Post("b", "reply", START, "a", author="bo", text="a secret"))
    evidence = Evidence(2, 1, {}, 0, [Influence("bo", 1)], [Influence("b", 1)])
    judge(view, "a", evidence=evidence)
    assert "a secret" in str(dossiers.dossier(view, "a"))
    send(view, Post("bo", "forget", START))
    found = dossiers.dossier(view, "a")
    assert (found.top_sharers, found.top_replies) == ([], [])


def test_past_the_limit_idle_cascades_without_a_verdict_go_first(database):
    view = View(database, max_posts=100)
    judge(view, "judged")
    send(view, source("judged"), at=0)
    for number in range(300):
        send(view, source(f"idle-{number}", author=f"user-{number}"), at=1 + number)
    send(view, source("young"))
    view.make_room(NOW)
    assert len(view.posts) == len(view.posts.sources) == 99
    assert {"judged", "young", "idle-299"} <= set(view.posts.sources)
    assert not view.posts.ledger.shared_by("user-0")

    send(view, *(source(f"new-{number}") for number in range(98)), at=NOW + 1)
    view.make_room(NOW + GRACE_SECONDS / 2)
    assert "young" in view.posts.sources
    assert (ids(view), view.entry("judged").source) == (["judged"], None)


def test_an_idle_cascade_closes_once_the_pipeline_has_withdrawn_its_verdict(view):
    send(view, source("old"), Label("old", "false"), at=0)
    send(view, source("new"))
    judge(view, "old")
    assert not view.close_idle(before=1, if_live=1)
    view.add_verdicts([("old", None)])
    assert view.close_idle(before=1, if_live=1)
    account = dossiers.account(view, "ann")
    assert (account.shared, account.opinion.uncertainty) == (1, 1)
    assert view.entry("old").label is None


def test_a_live_cascade_closes_sooner_unless_it_has_a_label(view):
    live = (replace(source(root), live=True) for root in ("live", "labelled"))
    send(view, Label("labelled", "true"), *live, source("other"), at=1)
    assert view.close_idle(before=0, if_live=2)
    assert set(view.posts.sources) == {"labelled", "other"}
