import base64
import json
import random
import re
import shutil
import subprocess
from pathlib import Path

import jsonschema
import pytest
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from tests.commands import Rumorline, by_id, wait_for
from tests.kafka import (
    administer,
    assert_compaction_keeps_the_newest,
    assert_same_verdicts,
    consume,
    produce,
    produce_in_transaction,
)

DOCS = Path(__file__).parents[3] / "docs"


def source(post_id, author="ann", text="The bridge is closed", time="2015-01-01"):
    return {"id": post_id, "kind": "source", "time": time, "author": author, "text": text}


def schema(topic):
    return json.loads((DOCS / "schemas" / f"{topic}.json").read_text())


@pytest.fixture(scope="module")
def live(tmp_path_factory, broker, trained_home):
    """One running pipeline. Each test that shares it uses its own posts, users and years."""
    with Rumorline(tmp_path_factory.mktemp("live"), broker=broker, topic_prefix="") as command:
        command.copy_models(trained_home)
        command.server = command.serve()
        yield command


def test_shuffled_duplicated_posts_that_name_only_parents_end_as_score_says(
    deployment, trained_home, sample_folder
):
    deployment.copy_models(trained_home)
    deployment.serve()
    posts, labels = (
        list(map(json.loads, (sample_folder / f"{name}.jsonl").read_text().splitlines()))
        for name in ("posts", "labels")
    )
    posts = [post | {"root": None} for post in posts + posts[::5]]
    random.Random(0).shuffle(posts)
    produce(deployment, "posts", posts[:3000])
    produce(deployment, "labels", labels)
    produce(deployment, "posts", posts[3000:])
    assert_same_verdicts(deployment.drained(), deployment.scored(sample_folder))
    assert_compaction_keeps_the_newest(deployment)


def test_a_label_that_arrives_changes_or_goes_moves_the_sharers_other_cascade(live):
    produce(
        live,
        "posts",
        [source("l1", "lu", time="2001-01-01"), source("l2", "lu", time="2002-01-01")],
    )
    belief, revision = 0.9 / 2, 0
    for label, trust, distrust in [("false", 0, belief), ("true", belief, 0), (None, 0, 0)]:
        produce(live, "labels", [{"id": "l1", "label": label}])
        verdicts = live.drained()
        expected = {"trust": trust, "distrust": distrust, "uncertainty": 1 - trust - distrust}
        assert verdicts["l2"]["opinion"] == pytest.approx(expected)
        assert verdicts["l1"]["opinion"]["uncertainty"] == 1
        assert verdicts["l2"]["revision"] > revision
        revision = verdicts["l2"]["revision"]


def test_a_label_dated_in_the_future_can_still_be_corrected(live):
    produce(
        live,
        "posts",
        [source("f1", "fu", time="2003-01-01"), source("f2", "fu", time="2099-01-01")],
    )
    produce(live, "labels", [{"id": "f1", "label": "false", "time": "2099-01-01"}])
    produce(live, "labels", [{"id": "f1", "label": "true"}])
    assert live.drained()["f2"]["opinion"]["trust"] > 0


def test_an_earlier_source_renames_the_event_and_deleting_it_withdraws_its_verdict(live):
    produce(live, "posts", [source("e2", time="2004-01-02")])
    assert live.drained()["e2"]["event"] == "e2"
    produce(live, "posts", [source("e1", time="2004-01-01")])
    assert live.drained()["e2"]["event"] == "e1"
    produce(
        live, "posts", [{"id": "e1", "kind": "delete", "time": 0}, source("e1", time="2004-01-01")]
    )
    verdicts = live.drained()
    assert "e1" not in verdicts
    assert verdicts["e2"]["event"] == "e2"


def test_a_malformed_message_is_a_dead_letter_and_the_stream_goes_on(live):
    bad = [
        b"not json",
        b"\xff\xfe",
        None,
        b'{"id": "x", "kind": "like", "time": 0}',
        b"\xff" * 1_048_000,
        b"[" * 60_000,
        b'{"id": "x", "kind": "reply", "time": 0, "parent": "x"}',
        b'{"id": ["x"], "kind": "source", "time": 0}',
    ]
    produce(live, "posts", [*bad, source("after-bad", time="2005-01-01")])
    produce(live, "labels", [b'{"id": "x", "label": "maybe"}'])
    jsonschema.validate(live.drained()["after-bad"], schema("verdicts"))

    letters = [json.loads(record.value) for record in consume(live, "dead-letters")]
    jsonschema.validate(letters[0], schema("dead-letters"))
    reasons = {x["value"] and base64.b64decode(x["value"]): x["reason"] for x in letters}
    assert reasons.keys() == {*bad, b'{"id": "x", "label": "maybe"}'}
    assert "invalid JSON" in reasons[b"not json"]
    assert live.server.metric("rumorline_dead_letters_total", topic="posts") == len(bad)


def test_dead_letters_are_listed_mended_and_sent_again_once(live, tmp_path):
    def listed():
        letters = map(json.loads, live.run("dead-letters").stdout.splitlines())
        return [letter for letter in letters if "mend" in letter["text"]]

    loop = {"kind": "reply", "time": 0}
    produce(
        live,
        "posts",
        [source("mend-1", "mu", time="01/02/2011"), source("mend-2", "mu", time="2012-01-01")],
    )
    produce(
        live,
        "posts",
        [loop | {"id": "mend-a", "parent": "mend-b"}, loop | {"id": "mend-b", "parent": "mend-a"}],
    )
    produce(live, "labels", [{"id": "mend-1", "label": "fake"}])
    live.drained()
    produce(live, "labels", [{"id": "mend-1", "label": "true"}])
    letters = listed()
    assert len(letters) == 3
    assert "still refused" in live.run("dead-letters", "--redrive", fails=True).stderr

    mended = "".join(f"{json.dumps(x)}\r\n" for x in letters if "cycle" not in x["reason"])
    mended = mended.replace("01/02/2011", "2011-01-02").replace("fake", "false")
    (tmp_path / "mended.jsonl").write_text(mended, "utf-8-sig")
    assert "2 of 2" in live.run("dead-letters", "--redrive", tmp_path / "mended.jsonl").stdout
    # The mended label keeps its place before the correction.
    assert live.drained()["mend-2"]["opinion"]["trust"] > 0
    assert ["cycle" in letter["reason"] for letter in listed()] == [True]


def test_every_compression_that_a_producer_may_choose_is_read(live):
    codecs = {"gzip", "snappy", "lz4", "zstd"}
    for codec in codecs:
        produce(live, "posts", [source(codec, "", "z " * 99, "2013-01-01")], compression_type=codec)
    assert codecs <= live.drained().keys()


def test_a_transactional_producer_leaves_no_lag_and_its_aborted_post_is_ignored(live):
    produce_in_transaction(live, "posts", source("kept", time="2009-01-01"))
    produce_in_transaction(live, "posts", source("aborted", time="2010-01-01"), abort=True)
    produce_in_transaction(live, "labels", {"id": "kept", "label": "true"})
    assert live.drained().keys() & {"kept", "aborted"} == {"kept"}
    wait_for(lambda: live.server.metric("rumorline_lag") == 0, 20)


@pytest.mark.skipif(not shutil.which("kcat"), reason="needs kcat")
def test_kcat_in_and_kcat_out(live, broker):
    def kcat(*arguments, **options):
        command = ["kcat", "-b", broker, *arguments]
        return subprocess.run(
            command, capture_output=True, text=True, check=True, timeout=60, **options
        )

    kcat("-P", "-t", "posts", input=json.dumps(source(42, time="2006-01-01")))
    assert wait_for(lambda: "42" in kcat("-C", "-t", "verdicts", "-e", "-f", "%k\n").stdout.split())
    assert by_id(kcat("-C", "-t", "verdicts", "-e").stdout)["42"]["posts"] == 1


def test_follow_prints_new_verdicts(live):
    follower = live.start("verdicts", "--follow")
    produce(live, "posts", [source("w", time="2007-01-01")])
    wait_for(lambda: '"id":"w"' in follower.log)
    produce(live, "posts", [{"id": "w1", "kind": "reply", "parent": "w", "time": "1999-01-01"}])
    assert wait_for(lambda: by_id(follower.log)["w"]["posts"] == 2)


def test_every_documented_metric_is_served_and_the_drained_pipeline_has_no_lag(live):
    produce(live, "posts", [source("m", time="2008-01-01")])
    version = live.drained()["m"]["model"]
    server = live.server
    assert server.get("/healthz") == "ok\n"
    assert server.metric("rumorline_model_info", version=version) == 1
    assert server.metric("rumorline_lag") == 0
    assert server.metric("rumorline_open_cascades") >= 1
    assert server.metric("rumorline_post_to_verdict_seconds_count") >= 1
    documented = set(re.findall(r"`(rumorline_\w+)", (DOCS / "metrics.md").read_text()))
    assert set(re.findall(r"# TYPE (\w+)", server.get("/metrics"))) == documented


def test_topics_have_their_partitions_and_compaction(broker):
    topics = administer(
        broker, lambda admin: admin.describe_topics(["posts", "labels", "verdicts"])
    )
    sizes = {topic["topic"]: len(topic["partitions"]) for topic in topics}
    assert sizes == {"posts": 4, "labels": 1, "verdicts": 4}
    resource = ConfigResource(ConfigResourceType.TOPIC, "verdicts", {"cleanup.policy": None})
    (response,) = administer(broker, lambda admin: admin.describe_configs([resource]))
    assert response.to_object()["resources"][0]["config_entries"][0]["config_value"] == "compact"
