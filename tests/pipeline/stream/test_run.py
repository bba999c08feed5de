import re
import signal

from pipeline.dumps import jsonl, read_dump
from pipeline.dumps.dump import Dump
from pipeline.processes import choose_port
from tests.commands import by_id, survivors, wait_for
from tests.kafka import assert_same_verdicts, topic_names
from tests.pipeline.console.client import Console


def test_run_keeps_the_console_open_and_leaves_a_deployment_as_it_was(deployment, trained_home):
    deployment.copy_models(trained_home)
    deployment.settings["console_port"] = port = choose_port(None)
    job = deployment.start("run", "--console", "--out", "verdicts.jsonl")
    wait_for((console := Console(job, port)).is_ready, 600)
    summary = job.log
    verdicts = by_id((deployment.home / "verdicts.jsonl").read_text())
    assert f"Streamed {len(verdicts)} " in summary
    assert "synthetic" in summary
    assert "posts per second" in summary
    assert float(re.search(r"Accuracy +([\d.]+)%", summary)[1]) > 50

    unlabelled = console.get("queue", labelled="false", limit=200)["entries"]
    assert {entry["id"] for entry in unlabelled} == verdicts.keys()
    root = unlabelled[0]["id"]
    links = console.get("cascade", id=root)["links"]
    console.post("label", id=root, label="false", by="tester", reason="a test")
    wait_for(lambda: console.get("cascade", id=root)["links"] != links)
    family = job.family()
    assert job.stop() == 0
    assert not survivors(family)
    assert "Traceback" not in job.log

    pointers = [home / "models" / "current" for home in (deployment.home, trained_home)]
    assert pointers[0].read_text() == pointers[1].read_text()
    prefix = deployment.settings["topic_prefix"]
    assert not [name for name in topic_names(deployment) if name.startswith(prefix)]


def test_ctrl_c_leaves_no_process_behind(rumorline):
    job = rumorline.start("run")
    wait_for(lambda: len(job.family()) >= 5, 300)
    family = job.family()
    job.process.send_signal(signal.SIGINT)
    assert job.process.wait(60) != 0
    assert not survivors(family)
    assert "Traceback" not in job.log


def test_run_on_twitter16_is_accurate_and_agrees_with_score(rumorline, corpus):
    name = "twitter16"
    rumorline.run("run", corpus(name), "--out", "verdicts.jsonl")
    verdicts = by_id((rumorline.home / "verdicts.jsonl").read_text())
    dump = read_dump(corpus(name))
    assert verdicts.keys() == dump.test_ids
    current = (rumorline.home / "models" / "current").read_text().strip()
    assert {verdict["model"] for verdict in verdicts.values()} == {current}
    right = sum(verdict["label"] == dump.latest_labels[root] for root, verdict in verdicts.items())
    assert right / len(verdicts) >= 0.6

    history = [label for label in dump.labels if label.id not in dump.test_ids]
    jsonl.write(Dump(name, posts=dump.posts, labels=history), rumorline.home / "withheld")
    scored = rumorline.scored("withheld")
    assert_same_verdicts(verdicts, {root: scored[root] for root in verdicts})
