import json
import random
import secrets

import pyarrow.parquet as pq
from msgspec.structs import replace

from models.card import WEIGHTS
from pipeline.dumps import jsonl
from pipeline.dumps.dump import Dump
from pipeline.dumps.sample import make_sample
from pipeline.settings import Settings
from pipeline.store import POINTER, ModelStore
from tests.commands import survivors, wait_for
from tests.kafka import assert_same_verdicts, delete_topic, produce
from topics.codec import encode

SAMPLE = make_sample(96)


def write_events(numbers, folder):
    def is_wanted(message):
        return int(message.id.split("-")[1]) in numbers

    posts, labels = (list(filter(is_wanted, some)) for some in (SAMPLE.posts, SAMPLE.labels))
    jsonl.write(Dump("", posts=posts, labels=labels), folder)
    return folder


def models_in(verdicts):
    return {verdict["model"] for verdict in verdicts.values()}


def test_nights_of_retraining_on_s3_swap_the_model_turn_junk_away_and_roll_back(
    deployment, s3, tmp_path
):
    deployment.settings["storage"] = storage = f"{s3}/{secrets.token_hex(4)}"
    store, server = ModelStore(Settings(storage=storage)), deployment.serve()

    deployment.run("replay", write_events(range(40), tmp_path / "earlier"))
    assert deployment.drained() == {}
    assert ": promoted" in deployment.run("retrain").stdout
    first = store.current()
    assert models_in(deployment.drained()) == {first}

    later = write_events(range(40, 96), tmp_path / "later")
    deployment.run("replay", later, "--no-labels")
    before = deployment.drained()
    deployment.run("replay", later)
    deployment.drained()
    right = [before[label.id]["label"] == label.label for label in SAMPLE.labels[-200:]]
    audited = (later / "labels.jsonl").read_text().count("\n")
    assert server.metric("rumorline_live_labels_total", result="no_verdict") == (
        len(SAMPLE.labels) - audited
    )
    assert abs(server.metric("rumorline_live_accuracy") - sum(right) / len(right)) < 0.15

    assert ": promoted" in deployment.run("retrain").stdout
    second, everything = store.current(), write_events(range(96), tmp_path / "all")
    assert second != first
    assert_same_verdicts(deployment.drained(), deployment.scored(everything))
    assert server.metric("rumorline_model_info", version=first) == 0
    assert server.metric("rumorline_retrain_accuracy", events="latest", model="candidate") > 0.5

    names = [label.label for label in SAMPLE.labels]
    random.Random(0).shuffle(names)
    shuffled = (replace(old, label=name) for old, name in zip(SAMPLE.labels, names, strict=True))
    produce(deployment, "labels", map(encode, shuffled))
    deployment.drained()
    assert "does not clearly beat the class prior" in deployment.run("retrain").stdout
    listed = json.loads(deployment.run("models", "list", "--json").stdout)
    assert [(m["passed"], m["current"]) for m in listed] == [(1, 0), (1, 1), (0, 0)]
    assert server.metric("rumorline_retrain_outcome", outcome="rejected") == 1

    assert deployment.run("models", "rollback").stdout.strip() == first
    verdicts = deployment.drained()
    assert models_in(verdicts) == {first}
    assert sum(verdict["posts"] for verdict in verdicts.values()) == len(SAMPLE.posts)

    (store.folder / second).write(WEIGHTS, b"junk")
    store.folder.write(POINTER, f"{second}\n{first}\n".encode())
    wait_for(lambda: server.metric("rumorline_model_refused"))
    produce(deployment, "posts", [{"id": "after", "kind": "source", "time": 0}])
    assert deployment.drained()["after"]["model"] == first


def test_the_archive_has_each_post_once_after_kills_and_a_new_topic(deployment):
    def archived():
        table = pq.read_table(deployment.home / "archive" / "posts", columns=["id"])
        return sorted(table["id"].to_pylist())

    def is_caught_up():
        return server.metric("rumorline_lag", stage="archiver") == 0

    chunks = [SAMPLE.posts[start::4] for start in range(4)]
    for chunk in chunks[:2]:
        server = deployment.serve("--only", "archiver")
        produce(deployment, "posts", [b"not json", *map(encode, chunk)])
        wait_for(lambda server=server: server.metric("rumorline_archived_total"))
        family = server.family()
        server.process.kill()
        wait_for(lambda family=family: not survivors(family))
    server = deployment.serve("--only", "archiver")
    produce(deployment, "posts", map(encode, chunks[2]))
    wait_for(is_caught_up)
    server.stop()

    delete_topic(deployment, "posts")
    server = deployment.serve("--only", "archiver")
    produce(deployment, "posts", map(encode, chunks[3]))
    wait_for(is_caught_up)
    assert archived() == sorted(post.id for post in SAMPLE.posts)
