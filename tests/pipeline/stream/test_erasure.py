import json
import time

from pipeline.archive.segments import read_topic
from pipeline.kafka.topology import CHECKPOINTS
from pipeline.settings import Settings
from pipeline.storage import open_storage
from tests.commands import files_holding, wait_for
from tests.kafka import assert_same_verdicts, consume, produce


def post(post_id, author, text, **links):
    kind = "reply" if links else "source"
    return {
        "id": post_id,
        "kind": kind,
        "time": "2024-01-01",
        "author": author,
        "text": text,
        **links,
    }


KEPT = [post("s", "ann", "The bridge is closed"), post("answer", "bo", "Is it?", parent="gone")]
ERASED = [
    post("gone", "SECRET-name", "SECRET: this is a hoax", parent="s"),
    post("theirs", "eve", "SECRET: the bridge is open"),
    post("share", "eve", "SECRET: debunked already", root="s"),
    post("orphan", "eve", "SECRET: to no one", parent="never-seen"),
]


def test_deleting_and_forgetting_leave_no_text_and_no_contribution(
    deployment, trained_home, tmp_path
):
    deployment.settings["checkpoint_hours"] = 1 / 3600
    deployment.copy_models(trained_home)
    deployment.serve()
    produce(deployment, "posts", KEPT + ERASED)
    produce(deployment, "labels", [{"id": "theirs", "label": "false"}])
    before = deployment.drained()["s"]
    assert (before["posts"], before["evidence"]["top_sharers"][0]["id"]) == (4, "eve")
    wait_for(lambda: files_holding(b"SECRET", deployment.home / "state"))

    deployment.run("forget", "--posts", "gone")
    deployment.run("forget", "eve")
    deployment.drained()
    produce(deployment, "posts", [*ERASED, post("new", "eve", "SECRET: back again", root="s")])
    verdicts = deployment.drained()
    remaining = [KEPT[0], KEPT[1] | {"root": "s"}]
    (tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, remaining)))
    assert_same_verdicts(verdicts, deployment.scored(tmp_path / "posts.jsonl"))
    assert verdicts["s"]["evidence"]["top_sharers"] == []
    assert {reply["id"] for reply in verdicts["s"]["evidence"]["top_replies"]} <= {"answer"}
    assert {record.key: record.value for record in consume(deployment, "verdicts")}[
        b"theirs"
    ] is None

    archive = open_storage(Settings(home=deployment.home)) / "archive" / "posts"
    rows = [row for table in read_topic(archive) for row in table.to_pylist()]
    assert {row["author"] for row in rows} == {"ann", "bo", None}
    assert {row["text"] for row in rows} == {"The bridge is closed", "Is it?", None}
    wait_for(lambda: not files_holding(b"SECRET", deployment.home / "state"), 30)
    for topic in (*CHECKPOINTS, *CHECKPOINTS.values()):
        wait_for(lambda topic=topic: not holds_secrets(deployment, topic), 30)


def holds_secrets(deployment, topic):
    return any(
        b"SECRET" in record.value for record in consume(deployment, topic.name, patience=0.3)
    )


def test_an_idle_cascade_closes_while_a_busy_one_stays_and_two_prefixes_do_not_mix(
    deployment, trained_home
):
    deployment.settings["retention_days"] = 8 / 86_400
    deployment.copy_models(trained_home)
    server = deployment.serve()
    with deployment.elsewhere(
        "other", topic_prefix="other." + deployment.settings["topic_prefix"]
    ) as other:
        other.run("forget", "ann")
        produce(other, "posts", [post("foreign", "cy", "Elsewhere")])
    produce(deployment, "posts", [post("idle", "ann", "Old news"), KEPT[0], ERASED[3]])
    assert deployment.drained().keys() == {"idle", "s"}

    replies = 0
    while server.metric("rumorline_closed_total") < 2:
        replies += 1
        assert replies < 60
        produce(deployment, "posts", [post(f"r{replies}", "bo", "Still going", parent="s")])
        time.sleep(0.5)
    assert {root: verdict["posts"] for root, verdict in deployment.drained().items()} == {
        "s": 1 + replies
    }
    assert server.metric("rumorline_waiting_posts") == 0
