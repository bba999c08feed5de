"""What must hold after any run, however rough."""

import time

from pipeline.archive.window import read_catalogue
from pipeline.dumps import read_dump
from pipeline.settings import Settings
from pipeline.storage import open_storage
from tests.kafka import assert_compaction_keeps_the_newest, assert_same_verdicts


def replay_until_acknowledged(deployment, folder):
    """As a producer must, it sends everything again after a failure."""
    for _ in range(10):
        if deployment.start("replay", folder).process.wait(180) == 0:
            return
        time.sleep(1)
    raise AssertionError(f"{folder} was never acknowledged")


def assert_nothing_lost(deployment, whole):
    streamed, clean = deployment.drained("--timeout", 180), deployment.scored(whole)
    assert_same_verdicts(streamed, clean)
    agreement = sum(streamed[root]["label"] == clean[root]["label"] for root in clean) / len(clean)
    posts = sum(verdict["posts"] for verdict in clean.values())
    print(
        f"\n{len(clean):,} cascades of {posts:,} posts are equal; labels agree on {agreement:.2%}"
    )
    assert agreement >= 0.99
    assert_compaction_keeps_the_newest(deployment)

    settings = Settings(
        home=deployment.home, storage=deployment.settings.get("storage"), window_days=9999
    )
    archived = read_catalogue(open_storage(settings) / "archive").window(settings)
    expected = read_dump(whole).corpus().only(clean.keys())
    assert archived.labels == expected.labels
    for root, cascade in expected.cascades.items():
        assert archived.cascades[root].nodes == cascade.nodes
