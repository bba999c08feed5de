from contextlib import ExitStack

from tests.brokers import brokers
from tests.chaos.outcome import assert_nothing_lost, replay_until_acknowledged
from tests.commands import wait_for
from tests.workload import make_workload, write_slices


def test_one_then_three_then_two_workers_that_share_no_disk(
    broker, s3, rumorline, sample_folder, tmp_path, seed
):
    rumorline.settings |= {
        "broker": broker.address,
        "topic_prefix": "",
        "storage": f"{s3}/scale",
        "checkpoint_hours": 20 / 3600,
    }
    rumorline.run("train", sample_folder)
    whole, slices = write_slices(make_workload(200_000, seed), tmp_path, 4)
    with ExitStack() as stack:
        machines = [stack.enter_context(rumorline.elsewhere(name)) for name in "abc"]
        first = machines[0].serve()
        rumorline.run("replay", slices[0])
        sending = rumorline.start("replay", slices[1])
        others = [machine.serve() for machine in machines[1:]]
        rumorline.run("replay", slices[2])
        for server in others:
            for stage in ("cascades", "opinions", "scorer"):
                wait_for(
                    lambda s=server, stage=stage: s.metric("rumorline_items_total", stage=stage)
                )
        rumorline.run("replay", slices[3])
        assert first.stop() == sending.process.wait(60) == 0
        assert_nothing_lost(rumorline, whole)
        assert all(server.is_ready() for server in others)


def test_a_cluster_of_three_loses_a_broker_for_good(rumorline, trained_home, tmp_path, seed):
    whole, slices = write_slices(make_workload(150_000, seed), tmp_path, 3)
    with brokers(tmp_path, count=3) as cluster:
        addresses = ",".join(broker.address for broker in cluster)
        rumorline.settings |= {
            "broker": addresses,
            "topic_prefix": "",
            "checkpoint_hours": 20 / 3600,
        }
        rumorline.copy_models(trained_home)
        server = rumorline.serve()
        rumorline.run("replay", slices[0])
        rumorline.drained()
        rumorline.run("replay", slices[1])
        cluster[seed % 3].process.kill()
        replay_until_acknowledged(rumorline, slices[2])
        rumorline.drained("--timeout", 180)

        # It rode that out, and its state can also be restored from the two that are left.
        assert server.stop() == 0
        server = rumorline.serve()
        assert_nothing_lost(rumorline, whole)
        server.stop()


def test_commands_do_not_wait_for_ever_for_a_broker_that_has_gone(
    deployment, broker, sample_folder
):
    server = deployment.serve()
    follower = deployment.start("verdicts", "--follow", "--out", "verdicts.jsonl")
    replay = deployment.start("replay", sample_folder, "--speed", 500_000)
    wait_for(lambda: "Sent" in replay.log)
    broker.process.kill()
    for command in (server, follower, replay):
        assert command.process.wait(120) != 0
        assert "Kafka" in "".join(command.log.splitlines()[-3:])
        assert "Traceback" not in command.log
