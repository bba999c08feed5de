import json
import time

import msgspec

from tests.commands import survivors, wait_for
from tests.kafka import assert_same_verdicts, consume, produce


def lines(folder, name):
    return (folder / f"{name}.jsonl").read_bytes().splitlines()


def test_the_backlog_is_scored_when_a_model_appears(deployment, trained_home, sample_folder):
    server = deployment.serve()
    deployment.run("replay", sample_folder)
    waited = deployment.run("verdicts", "--wait")
    assert waited.stdout == ""
    assert "rumorline train" in waited.stderr
    assert "rumorline train" in server.log
    assert server.metric("rumorline_open_cascades") == len(lines(sample_folder, "labels"))

    deployment.copy_models(trained_home)
    assert_same_verdicts(deployment.drained(), deployment.scored(sample_folder))


def test_a_role_that_fails_stops_serve_with_its_reason(deployment, trained_home):
    deployment.copy_models(trained_home)
    next((deployment.home / "models").glob("*/weights.safetensors")).write_text("junk")
    assert "is damaged" in deployment.run("serve", "--only", "scorer", fails=True).stderr

    produce(deployment, "rumorline-opinions-input", [msgspec.msgpack.encode([99, 0, 0, []])])
    assert "upgrade Rumorline" in deployment.run("serve", "--only", "opinions", fails=True).stderr


def test_wait_names_the_role_that_makes_no_progress(deployment, sample_folder):
    deployment.serve("--only", "intake")
    deployment.run("replay", sample_folder)
    failure = deployment.run("verdicts", "--wait", "--timeout", 3, fails=True)
    assert "the cascades role has made no progress" in failure.stderr


def test_a_kill_in_mid_stream_loses_and_doubles_nothing(deployment, trained_home, sample_folder):
    deployment.copy_models(trained_home)
    posts = lines(sample_folder, "posts")
    server = deployment.serve()
    produce(deployment, "posts", posts[::3])
    before = deployment.drained()
    produce(deployment, "labels", lines(sample_folder, "labels"))
    produce(deployment, "posts", posts[1::3])
    family = server.family()
    server.process.kill()
    wait_for(lambda: not survivors(family), 10)

    produce(deployment, "posts", posts[2::3])
    deployment.serve()
    after = deployment.drained()
    assert_same_verdicts(after, deployment.scored(sample_folder))
    assert all(after[root]["revision"] > verdict["revision"] for root, verdict in before.items())


def test_a_worker_can_join_and_leave_in_mid_stream(deployment, trained_home, sample_folder):
    deployment.copy_models(trained_home)
    first = deployment.serve()
    replay = deployment.start("replay", sample_folder, "--speed", 240 * 86_400 / 30)
    second = deployment.serve()
    wait_for(lambda: second.metric("rumorline_items_total", stage="cascades"))
    assert first.stop() == 0
    assert replay.process.wait(90) == 0
    assert_same_verdicts(deployment.drained(), deployment.scored(sample_folder))


def test_replay_keeps_time_order_and_pace(deployment, tmp_path):
    (tmp_path / "posts.jsonl").write_text(
        '{"id": "r", "kind": "reply", "root": "s", "time": 1000000200}\n'
        '{"id": "s", "kind": "source", "time": 1000000000}\n'
    )
    (tmp_path / "labels.jsonl").write_text('{"id": "s", "label": "true"}\n')
    deployment.run("replay", tmp_path, "--speed", 100, "--label-delay", "100s")
    (source, reply), (label,) = consume(deployment, "posts"), consume(deployment, "labels")
    assert json.loads(label.value)["time"] == "2001-09-09T01:48:20Z"
    assert source.timestamp < label.timestamp < reply.timestamp
    assert reply.timestamp - source.timestamp > 1500
    assert source.timestamp / 1000 > time.time() - 3600


def test_serve_starts_kafka_for_an_early_replay_and_keeps_its_data(
    rumorline, trained_home, sample_folder
):
    rumorline.copy_models(trained_home)
    replay = rumorline.start("replay", sample_folder)
    server = rumorline.serve()
    assert replay.process.wait(60) == 0
    verdicts = rumorline.drained()
    assert len(verdicts) == len(lines(sample_folder, "labels"))
    assert "already running" in rumorline.run("broker", fails=True).stderr
    listening = [c for p in server.family() for c in p.net_connections() if c.status == "LISTEN"]
    assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}

    assert server.stop() == 0
    assert rumorline.serve().metric("rumorline_open_cascades") == len(verdicts)
    assert rumorline.drained() == verdicts
