"""Faults of every kind, in a seeded order, while posts are replayed at full speed."""

import shutil
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from random import Random

import psutil

from pipeline.kafka.topology import ROLES
from tests.chaos.fleet import fleet
from tests.chaos.outcome import assert_nothing_lost, replay_until_acknowledged
from tests.commands import wait_for
from tests.workload import make_workload, write_slices

POSTS_PER_FAULT = 10_000
SESSION_SECONDS = 5
STATEFUL = ("intake", "cascades", "opinions", "scorer")


def kill(unit):
    unit.server.worker(unit.role).kill()


def kill_serve(unit):
    unit.server.process.kill()


def terminate(unit):
    unit.server.process.terminate()


def pause(unit):
    """For long enough that its partitions go to the role's other worker."""
    worker = unit.server.worker(unit.role)
    worker.suspend()

    def resume():
        with suppress(psutil.NoSuchProcess):
            worker.resume()

    threading.Timer(3 * SESSION_SECONDS, resume).start()


def wipe_state(unit):
    shutil.rmtree(unit.command.home / "state", ignore_errors=True)


def fill_disk(unit):
    """No file can grow past this. The log is shorter."""
    unit.server.worker(unit.role).rlimit(psutil.RLIMIT_FSIZE, (10_000, psutil.RLIM_INFINITY))


def exhaust_memory(unit):
    unit.server.worker(unit.role).rlimit(psutil.RLIMIT_AS, (1 << 20, psutil.RLIM_INFINITY))


def kill_broker(broker):
    broker.process.kill()
    broker.process.wait()
    broker.start()


def restart_broker(broker):
    broker.process.terminate()
    broker.process.wait()
    broker.start()


def fill_brokers_disk(broker):
    psutil.Process(broker.process.pid).rlimit(psutil.RLIMIT_FSIZE, (10_000, psutil.RLIM_INFINITY))
    broker.process.wait(60)
    broker.start()


PLAN = [
    *(
        (fault, role)
        for fault in (kill, kill, kill, kill_serve, terminate, pause, pause)
        for role in ROLES
    ),
    *((wipe_state, role) for role in STATEFUL),
    *((fill_disk, role) for role in ROLES),
    *[(exhaust_memory, "scorer")] * 3,
    *(
        (fault, None)
        for fault in (kill_broker, kill_broker, restart_broker, restart_broker, fill_brokers_disk)
    ),
]


def test_no_post_or_label_is_lost_or_counted_twice(deployment, broker, tmp_path, seed):
    chance = Random(seed)
    deployment.settings |= {
        "storage": str(deployment.home),
        "session_seconds": SESSION_SECONDS,
        "stall_seconds": 60,
        "checkpoint_hours": 20 / 3600,
    }
    whole, slices = write_slices(
        make_workload(POSTS_PER_FAULT * len(PLAN), seed), tmp_path, len(PLAN)
    )

    with fleet(deployment, [*ROLES, *ROLES]) as units, ThreadPoolExecutor(1) as producer:
        wait_for(lambda: all(unit.is_ready() for unit in units), 180)
        for (fault, role), part in zip(chance.sample(PLAN, len(PLAN)), slices, strict=True):
            twins = chance.sample([unit for unit in units if unit.role == role], 2 if role else 0)
            victim = (
                wait_for(lambda twins=twins: next(filter(lambda u: u.is_ready(), twins), None), 180)
                if role
                else broker
            )
            sending = producer.submit(replay_until_acknowledged, deployment, part)
            time.sleep(chance.uniform(0.8, 2.5))
            print(time.strftime("%X"), fault.__name__, role or "")
            # A victim may just have died of an earlier fault.
            with suppress(psutil.NoSuchProcess, StopIteration):
                fault(victim)
            sending.result()

        assert_nothing_lost(deployment, whole)
        logs = "".join(life.log for unit in units for life in unit.lives)
    restarts = Counter(dict.fromkeys(ROLES, -2))
    restarts.update(unit.role for unit in units for _ in unit.lives)
    print(f"{len(PLAN)} faults; restarts: {dict(restarts)}; stalls: {logs.count('no progress')}")
    assert len(PLAN) >= 50
    assert restarts.total() >= 25
