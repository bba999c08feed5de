"""One broker and one model, on which pipelines take turns."""

import asyncio
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import aclosing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from benchmarks.usage import cpu_seconds
from pipeline.broker.local import local_broker
from pipeline.dumps.dump import Dump
from pipeline.errors import UserError
from pipeline.kafka.client import create_topics, on_cluster
from pipeline.kafka.cluster import Cluster
from pipeline.kafka.records import partition_of
from pipeline.kafka.replay import replay
from pipeline.kafka.verdicts import follow_verdicts, latest_verdicts
from pipeline.processes import Child, Children, choose_port
from pipeline.settings import Settings, load_settings
from pipeline.state.partition import IDLE_SECONDS
from topics.messages import Post, Verdict

RUMORLINE = str(Path(sys.executable).with_name("rumorline"))
QUIET_SHARE = 0.15
START_SECONDS = 120
BUSY_SECONDS = 900
SETTLE_SECONDS = IDLE_SECONDS + 3

Command = Sequence[str]

_PROBE, _LONG_AGO = "probe-", datetime(1990, 1, 1, tzinfo=UTC)


def environment(settings: Settings) -> dict[str, str]:
    own = {name: value for name, value in os.environ.items() if not name.startswith("RUMORLINE_")}
    return own | settings.as_variables()


@dataclass(frozen=True)
class Pipeline:
    """Processes that turn `posts` and `labels` into `verdicts`."""

    settings: Settings
    processes: list[Child]
    log_file: Path

    @property
    def pids(self) -> list[int]:
        return [process.pid for process in self.processes]

    def send(self, dump: Dump) -> float:
        """Returns the time at which the replay began."""
        labels = dump.timed_labels()

        async def timed(cluster: Cluster) -> float:
            started = time.time()
            await replay(cluster, dump.posts, labels)
            return started

        return on_cluster(self.settings, timed)

    def verdicts(self) -> dict[str, Verdict]:
        found = on_cluster(self.settings, latest_verdicts)
        return {verdict.id: verdict for verdict in found if not verdict.id.startswith(_PROBE)}

    def wait_until_quiet(self) -> None:
        """Watching the processes costs them nothing, and works on any stack."""
        before, spent = float("-inf"), cpu_seconds(self.pids)
        deadline = time.monotonic() + BUSY_SECONDS
        while spent - before > QUIET_SHARE:
            if time.monotonic() > deadline:
                raise UserError(f"the pipeline is still busy after {BUSY_SECONDS} seconds")
            time.sleep(1)
            before, spent = spent, cpu_seconds(self.pids)
        if any(process.poll() is not None for process in self.processes):
            raise UserError(f"a process stopped:\n{self.log_file.read_text()[-3000:]}")

    def wait_until_settled(self) -> None:
        """Every stack writes its state some seconds after its last input."""
        self.wait_until_quiet()
        time.sleep(SETTLE_SECONDS)
        self.wait_until_quiet()

    def probe(self) -> None:
        """Send a source for each partition, and wait for their verdicts."""
        ids = (f"{_PROBE}{secrets.token_hex(4)}" for _ in range(100))
        by_partition = {partition_of(name, self.settings.partitions): name for name in ids}
        posts = [Post(name, "source", _LONG_AGO, text="Ready?") for name in by_partition.values()]
        self.send(Dump("probe", posts=posts))

        async def watch(cluster: Cluster) -> None:
            missing = set(by_partition.values())
            async with (
                asyncio.timeout(START_SECONDS),
                aclosing(follow_verdicts(cluster)) as batches,
            ):
                while missing:
                    missing.difference_update(verdict.id for verdict in await anext(batches))

        try:
            on_cluster(self.settings, watch)
        except TimeoutError:
            raise UserError(f"no verdict came:\n{self.log_file.read_text()[-3000:]}") from None


@dataclass(frozen=True)
class Rig:
    settings: Settings
    broker_pid: int

    @contextmanager
    def topics(self) -> Iterator[Settings]:
        """Empty topics, and an empty folder for state."""
        with TemporaryDirectory(dir=self.settings.home) as state:
            prefix = f"{secrets.token_hex(4)}."
            settings = replace(self.settings, topic_prefix=prefix, state=Path(state))
            create_topics(settings)
            try:
                yield settings
            finally:
                on_cluster(settings, _delete_topics)

    @contextmanager
    def running(self, commands: Sequence[Command]) -> Iterator[Pipeline]:
        with self.topics() as settings, started(commands, settings) as pipeline:
            pipeline.probe()
            pipeline.wait_until_quiet()
            yield pipeline


async def _delete_topics(cluster: Cluster) -> None:
    """The peers' own as well."""
    names = await cluster.admin.list_topics()
    await cluster.admin.delete_topics([name for name in names if cluster.prefix in name])


@contextmanager
def started(commands: Sequence[Command], settings: Settings) -> Iterator[Pipeline]:
    log_file = settings.home / "pipeline.log"
    variables = environment(replace(settings, metrics_port=choose_port(None)))
    with log_file.open("wb") as log, Children(patience=20) as children:
        yield Pipeline(settings, [children.start(c, variables, log) for c in commands], log_file)


@contextmanager
def open_rig(training: Path) -> Iterator[Rig]:
    """With default settings, on the CPU, and a model trained on this dump."""
    with TemporaryDirectory(prefix="rumorline-bench-") as home:
        settings = Settings(home=Path(home), cache=load_settings().cache, device="cpu")
        train = [RUMORLINE, "train", str(training)]
        subprocess.run(train, env=environment(settings), stdout=subprocess.DEVNULL, check=True)
        with local_broker(settings.home, settings.cache, choose_port(None)) as broker:
            yield Rig(replace(settings, broker=broker.address), broker.process.pid)
