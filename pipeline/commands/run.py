"""The whole job on one dump: train on some events, stream the others, compare."""

import logging
import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from models.card import ModelCard
from models.detector import Detector
from models.errors import ModelError
from models.text.encoder import TextEncoder
from models.training import train_detector
from pipeline.commands.io import check_writable, load_dump, output, write_verdicts
from pipeline.commands.summary import Outcome, print_summary
from pipeline.commands.train import make_current
from pipeline.console.server import console_port, serve_console
from pipeline.dumps.dump import Dump
from pipeline.dumps.holdout import Holdout, hold_out
from pipeline.dumps.sample import make_sample
from pipeline.errors import UserError
from pipeline.kafka.client import create_topics, on_cluster
from pipeline.kafka.cluster import Cluster
from pipeline.kafka.drain import drain
from pipeline.kafka.replay import replay
from pipeline.kafka.topology import ARCHIVER, ROLES
from pipeline.kafka.verdicts import latest_verdicts
from pipeline.processes import choose_port
from pipeline.scoring.loading import host_for
from pipeline.service.supervisor import Service, start_service
from pipeline.settings import Settings
from pipeline.store import ModelStore, new_version
from topics.messages import Verdict

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 300


def run(path: Path | None, out: Path | None, with_console: bool, settings: Settings) -> None:
    check_writable(out)
    if with_console:
        console_port(settings)  # Fail before the work.
    host, wanted = host_for(settings), settings.for_training()
    dump = load_dump(path, settings) if path else make_sample()
    encoder = TextEncoder(wanted.encoder, host.cache, host.device)
    holdout = hold_out(dump, encoder, wanted)
    detector = train_detector(dump.corpus().only(holdout.history), wanted, encoder, host)
    card = ModelCard(new_version(), detector.classes, wanted, [dump.name], trial=True)

    with _private_service(detector, card, settings) as service:
        found, seconds = service.supervise(lambda cluster: _stream(cluster, service, dump, holdout))
        verdicts = [verdict for verdict in found if verdict.id in holdout.streamed]
        if missing := len(holdout.streamed) - len(verdicts):
            raise UserError(f"{missing} streamed cascades have no verdict")
        out = _save(verdicts, out, card, settings)
        is_current = _keep_unless_in_production(detector, card, ModelStore(settings))
        print_summary(Outcome(dump, holdout, card, is_current, verdicts, seconds, out))
        if with_console:
            stages = service.workers.stages
            with suppress(KeyboardInterrupt):
                service.supervise(partial(serve_console, stages=stages, is_practice=True))


@contextmanager
def _private_service(detector: Detector, card: ModelCard, settings: Settings) -> Iterator[Service]:
    """A pipeline that starts empty, so no earlier label leaks in and no deployment is touched."""
    with ExitStack() as stack:
        home = Path(stack.enter_context(TemporaryDirectory(prefix="rumorline-run-")))
        # The usual ports are for `serve`.
        metrics_port = settings.metrics_port or choose_port(None, host=settings.metrics_host)
        settings = replace(settings, home=home, state=None, storage=None, metrics_port=metrics_port)
        make_current(detector, card, ModelStore(settings))
        if settings.broker:
            prefix = f"{settings.topic_prefix[:80]}run-{secrets.token_hex(4)}."
            settings = replace(settings, topic_prefix=prefix)
            # Connecting creates the topics, and fails before there is anything to clean up.
            create_topics(settings)
            stack.callback(on_cluster, settings, Cluster.delete_topics)
        roles = [role for role in ROLES if role != ARCHIVER.role]
        yield stack.enter_context(start_service(roles, settings, broker_port=choose_port(None)))


async def _stream(
    cluster: Cluster, service: Service, dump: Dump, holdout: Holdout
) -> tuple[list[Verdict], float]:
    """The final verdicts, and the seconds from the first post sent to the last verdict."""
    await service.wait_until_ready()
    withheld = {post for root in holdout.streamed for post in dump.cascades[root].nodes}
    history = [post for post in dump.posts if post.id not in withheld]
    streamed = [post for post in dump.posts if post.id in withheld]
    labels = [pair for pair in dump.timed_labels() if pair[1].id not in holdout.streamed]

    started = time.monotonic()
    log.info("Replaying %s posts of history, with their labels", f"{len(history):,}")
    await replay(cluster, history, labels)
    log.info("Streaming %s posts of unseen events, labels withheld", f"{len(streamed):,}")
    await replay(cluster, streamed, [])
    await drain(cluster, ModelStore(service.settings), PATIENCE_SECONDS)
    seconds = time.monotonic() - started
    return await latest_verdicts(cluster), seconds


def _save(verdicts: list[Verdict], out: Path | None, card: ModelCard, settings: Settings) -> Path:
    if out is None:
        out = settings.home / "runs" / f"{card.version}.jsonl"
        out.parent.mkdir(parents=True, exist_ok=True)
    with output(out) as file:
        write_verdicts(verdicts, file)
    return out


def _keep_unless_in_production(detector: Detector, card: ModelCard, store: ModelStore) -> bool:
    """Make the model current, unless that would replace one from `train` or `retrain`."""
    with suppress(ModelError):
        current = store.current()
        if current is None or store.card(current).trial:
            make_current(detector, card, store)
            return True
    return False
