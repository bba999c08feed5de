"""One fault at a time. `make chaos` has them by the dozen."""

import asyncio
import shutil
import time
from contextlib import suppress
from urllib.error import HTTPError

import psutil
import pytest
from aiokafka.admin import NewTopic

from pipeline.agents.app import _make_app
from pipeline.kafka.client import on_cluster
from pipeline.kafka.topology import CASCADE_INPUT, CHECKPOINTS, ROOT_INPUT
from pipeline.settings import load_settings
from pipeline.state.checkpoints import CHUNK_BYTES, Checkpoints
from tests.commands import wait_for
from tests.kafka import (
    administer,
    assert_compaction_keeps_the_newest,
    assert_same_verdicts,
    delete_topic,
)
from tests.workload import make_workload, write_slices
from topics.catalog import LABELS


def on_its_cluster(deployment, job):
    names = ("broker", "topic_prefix")
    return on_cluster(load_settings(**{name: deployment.settings[name] for name in names}), job)


def test_a_paused_worker_a_wiped_folder_and_a_full_disk_lose_nothing(
    deployment, trained_home, tmp_path
):
    deployment.settings["checkpoint_hours"] = 2 / 3600
    deployment.copy_models(trained_home)
    whole, slices = write_slices(make_workload(12_000, seed=1), tmp_path, 4)
    first = deployment.serve()
    deployment.run("replay", slices[0])
    deployment.drained()

    replay = deployment.start("replay", slices[1])
    wait_for(lambda: "Sent" in replay.log)
    paused = first.family()
    for process in paused:
        process.suspend()
    with deployment.elsewhere("other") as other:
        other.copy_models(trained_home)
        second = other.serve()
        deployment.run("replay", slices[2])
        deployment.drained()
        for process in paused:
            process.resume()
        deployment.run("replay", slices[3])
        shutil.rmtree(other.home / "state", ignore_errors=True)
        assert second.process.wait(60) != 0
        assert "set `state`" in second.log

    with suppress(psutil.NoSuchProcess, StopIteration):
        first.worker("cascades").rlimit(psutil.RLIMIT_FSIZE, (20_000, 20_000))
    assert first.process.wait(60) != 0
    assert "is full" in first.log
    assert "Traceback" not in first.log + second.log

    deployment.serve()
    assert_same_verdicts(deployment.drained(), deployment.scored(whole))
    assert_compaction_keeps_the_newest(deployment)


def test_faust_survives_its_check_of_a_partition_that_has_no_position_yet(
    deployment, sample_folder, tmp_path
):
    deployment.run("replay", sample_folder)

    async def check(cluster):
        app, consumed = _make_app(f"{cluster.prefix}members", cluster, tmp_path), asyncio.Event()

        @app.agent(app.topic(cluster.name(LABELS)), name="labels")
        async def consume(stream):
            async for _ in stream:
                consumed.set()

        await app.start()
        try:
            await asyncio.wait_for(consumed.wait(), 60)
            # As for a moment after a rebalance.
            assignment = app.consumer._thread._consumer._subscription.subscription.assignment
            for place in assignment.tps:
                assignment.state_value(place)._position = None
                app.consumer.verify_event_path(time.monotonic(), place)
            return assignment.tps
        finally:
            await app.stop()

    assert on_its_cluster(deployment, check)


def test_a_role_that_hangs_turns_unready_and_ends_serve(deployment):
    deployment.settings["stall_seconds"] = 8
    server = deployment.serve("--only", "cascades")
    worker = server.worker("cascades")
    worker.suspend()
    wait_for(lambda: not server.is_ready())
    with pytest.raises(HTTPError, match="503"):
        server.get("/readyz")
    assert server.process.wait(60) != 0
    assert "the cascades stage has made no progress" in server.log
    assert not worker.is_running()


def test_lost_checkpoints_are_an_error_and_not_an_empty_state(deployment, sample_folder):
    # As made by someone else, with a retention that would lose state.
    name = deployment.settings["topic_prefix"] + ROOT_INPUT.name
    topic = NewTopic(name, 1, 1, None, {"cleanup.policy": "compact", "retention.ms": "1000"})
    administer(deployment.settings["broker"], lambda admin: admin.create_topics([topic]))
    deployment.settings["checkpoint_hours"] = 1 / 3600
    deployment.run("replay", sample_folder)
    server = deployment.serve("--only", "intake")
    wait_for(lambda: on_its_cluster(deployment, lambda c: c.span(*c.partitions(ROOT_INPUT)))[0])
    server.stop()
    delete_topic(deployment, CHECKPOINTS[ROOT_INPUT].name)
    assert (
        "do not belong together" in deployment.run("serve", "--only", "intake", fails=True).stderr
    )


def test_of_racing_checkpoints_a_whole_one_stands_and_never_an_older_state(deployment, tmp_path):
    files = {offset: tmp_path / str(offset) for offset in range(1, 9)}
    for offset, file in files.items():
        file.write_bytes(bytes([offset]) * (2 * CHUNK_BYTES + offset))

    async def race(cluster):
        place = cluster.partitions(CHECKPOINTS[CASCADE_INPUT])[0]
        checkpoints = Checkpoints(cluster, place, lambda: None)
        saved = [await checkpoints.save(files[2], 2, 0)]
        for rivals in ((1,), (4, 3), (5, 6, 7)):
            saved += await asyncio.gather(*(checkpoints.save(files[n], n, 0) for n in rivals))
            latest = await checkpoints.load(tmp_path / "loaded")
            assert latest.offset == max(manifest.offset for manifest in saved if manifest) >= 2
            assert (tmp_path / "loaded").read_bytes() == files[latest.offset].read_bytes()
        last = await checkpoints.save(files[8], 8, 0)
        assert await cluster.span(place) == (last.first, last.first + 4)

    on_its_cluster(deployment, race)
