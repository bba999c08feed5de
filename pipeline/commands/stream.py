"""The commands that talk to a running broker: `replay`, `forget` and `verdicts`."""

import logging
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pipeline.commands.io import check_writable, load_large_dump, output, write_verdicts
from pipeline.errors import UserError
from pipeline.kafka import replay as sender
from pipeline.kafka.client import on_cluster, with_broker
from pipeline.kafka.cluster import Cluster
from pipeline.kafka.drain import drain
from pipeline.kafka.verdicts import follow_verdicts, latest_verdicts
from pipeline.settings import Settings
from pipeline.store import ModelStore
from topics.codec import MessageError, decode_post, encode
from topics.messages import MAX_ID_LENGTH, Kind, Post

log = logging.getLogger(__name__)


def replay(
    path: Path, speed: float | None, with_labels: bool, label_delay: timedelta, settings: Settings
) -> None:
    with load_large_dump(path, settings) as dump:
        labels = dump.timed_labels(label_delay) if with_labels else []
        counts = len(dump.posts), len(dump.labels) if with_labels else 0
        on_cluster(
            with_broker(settings),
            lambda cluster: sender.replay_in_order(cluster, dump.posts, labels, sum(counts), speed),
        )
    log.info("Sent %s posts and %s labels", *(f"{count:,}" for count in counts))


def forget(ids: list[str], kind: Kind, settings: Settings) -> None:
    try:
        now = datetime.now(UTC)
        requests = [decode_post(encode(Post(name, kind, now))) for name in ids]
    except MessageError, UnicodeError:
        raise UserError(f"an id is text of 1 to {MAX_ID_LENGTH} characters") from None
    on_cluster(with_broker(settings), lambda cluster: sender.replay(cluster, requests, []))
    log.info("Kafka has the request. It is carried out by the time `verdicts --wait` returns")


def verdicts(
    follow: bool, wait: bool, patience: float, out: Path | None, settings: Settings
) -> None:
    check_writable(out)

    async def read(cluster: Cluster) -> None:
        if wait:
            await drain(cluster, ModelStore(settings), patience)
        if follow:
            with output(out) as file:
                async for batch in follow_verdicts(cluster):
                    write_verdicts(batch, file)
        else:
            latest = await latest_verdicts(cluster)
            with output(out) as file:
                write_verdicts(latest, file)

    on_cluster(with_broker(settings), read)
