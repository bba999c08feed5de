import asyncio
import time

from pipeline.archive import eraser
from pipeline.kafka.client import on_cluster
from pipeline.kafka.drain import _catch_up
from pipeline.kafka.records import seal
from pipeline.kafka.topology import ARCHIVED, ERASER
from pipeline.settings import Settings
from pipeline.storage import open_storage
from pipeline.store import ModelStore
from pipeline.tasks import first_to_end

PATIENCE = 4


def test_a_rest_lasts_only_while_posts_come_and_is_not_taken_for_a_stall(
    deployment, broker, monkeypatch
):
    sweeps = []

    def find_deletions(self, paths):
        sweeps.append(set(paths))
        self._deleted.add(f"post-{len(sweeps)}")
        time.sleep(0.5)

    monkeypatch.setattr(eraser.Eraser, "sweep", find_deletions)
    monkeypatch.setattr(eraser, "REST_PER_SWEEP", 1000)
    monkeypatch.setattr(eraser, "LULL_SECONDS", 3)
    prefix = deployment.settings["topic_prefix"]
    settings = Settings(home=deployment.home, broker=broker, topic_prefix=prefix)
    files = [f"file-{number}" for number in range(5 * PATIENCE)]

    async def feed_and_wait(cluster):
        async with cluster.producer() as producer:

            async def archive(names):
                for name in names:
                    await producer.send_and_wait(cluster.name(ARCHIVED), seal(name, time.time()))
                    await asyncio.sleep(0.2)

            while not sweeps:  # noqa: ASYNC110 - the sweep is in a thread
                await asyncio.sleep(0.1)
            await archive(files[:1])
            waiting = _catch_up(cluster, ERASER, ModelStore(settings), PATIENCE)
            await asyncio.wait_for(asyncio.gather(waiting, archive(files[1:])), 60)

    def with_eraser(cluster):
        erasing = eraser.run_eraser(cluster, open_storage(settings) / "archive")
        return first_to_end(feed_and_wait(cluster), erasing)

    on_cluster(settings, with_eraser)
    assert sweeps == [{""}, set(files)]
