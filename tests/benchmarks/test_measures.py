"""What the benchmarks conclude from what they see. No test here is timed."""

import json
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from benchmarks import results
from benchmarks.load import waits_of
from benchmarks.results import Lap, compare, not_measured, record
from benchmarks.stream import disagreement
from pipeline.errors import UserError
from topics.messages import Evidence, Label, Opinion, Post, Verdict

NOW = datetime(2027, 1, 2, tzinfo=UTC)
ODDS = {"true": 0.6, "false": 0.4}
VERDICT = Verdict(
    "s", "true", ODDS, False, ODDS, Opinion(0, 0, 1), 3, "s", Evidence(1, 0, {}), "v", 0, NOW
)


def test_a_post_waits_for_the_first_verdict_that_counts_it_and_never_for_its_source():
    early, late = (Post(name, "reply", NOW, "s") for name in ("early", "late"))
    messages, due = [early, Post("s", "source", NOW), Label("s", "true"), late], [0, 1, 2, 3]
    assert waits_of(messages, due, {"s": [(2, 1.5), (2, 4), (3, 5), (3, 9)]}) == [0.5, 0.5, 2]
    with pytest.raises(UserError, match="all the posts"):
        waits_of(messages, due, {"s": [(2, 1.5)]})


@pytest.mark.parametrize(
    "change",
    [
        {"id": "t"},
        {"posts": 2},
        {"opinion": Opinion(1, 0, 0)},
        {"probabilities": {"true": 0.7, "false": 0.3}},
    ],
)
def test_a_pipeline_with_other_results_is_not_accepted(change):
    other = replace(VERDICT, **change)
    assert disagreement({"s": replace(VERDICT, revision=9)}, [VERDICT], 0.01) is None
    assert disagreement({other.id: other}, [VERDICT], 0.01)


def test_each_key_is_stored_with_the_median_laps_and_their_ratio(tmp_path, monkeypatch):
    monkeypatch.setattr(results, "FILE", tmp_path / "results.json")
    record("quix", compare([Lap(speed, 1, 1) for speed in (900, 100, 300)], [Lap(150, 1, 1)]))
    record("gpu", not_measured("no GPU"))
    stored = json.loads(results.FILE.read_text())
    assert {
        key: [row[name] for name in ("ours", "peer", "ratio")] for key, row in stored.items()
    } == {
        "quix": [300, 150, 2],
        "gpu": [None, None, None],
    }
