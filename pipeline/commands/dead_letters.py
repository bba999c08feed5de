"""`dead-letters`: list the refused messages, or send them again."""

import logging
from collections.abc import AsyncIterator
from pathlib import Path

import msgspec

from pipeline.commands.io import check_writable, output
from pipeline.errors import UserError
from pipeline.kafka.client import on_cluster, with_broker
from pipeline.kafka.cluster import Cluster
from pipeline.kafka.dead_letters import CYCLE, Letter, open_letters, redrive
from pipeline.settings import Settings
from topics.codec import MessageError, encode

log = logging.getLogger(__name__)


def list_letters(out: Path | None, settings: Settings) -> None:
    check_writable(out)

    async def write(cluster: Cluster) -> None:
        with output(out) as file:
            async for letter in open_letters(cluster):
                file.write(encode(letter) + b"\n")

    on_cluster(with_broker(settings), write)


def redrive_letters(edited: Path | None, settings: Settings) -> None:
    """Those in a listing that was edited, or else every one as it is."""
    letters = _read_listing(edited) if edited else None

    async def send(cluster: Cluster) -> int:
        sent = refused = 0
        async with cluster.producer() as producer:
            async for letter in open_letters(cluster) if letters is None else _each(letters):
                try:
                    if letters is None and letter.reason == CYCLE:
                        raise MessageError(CYCLE)  # No message shows that on its own.
                    await redrive(cluster, producer, letter)
                    sent += 1
                except MessageError as error:
                    log.warning("%s is still refused: %s", letter.id, error)
                    refused += 1
        print(f"Re-drove {sent:,} of {sent + refused:,}")
        return refused

    if refused := on_cluster(with_broker(settings), send):
        raise UserError(
            f"{refused:,} still refused: list them with `dead-letters --out F`, mend each `text`, "
            "and run `dead-letters --redrive F`"
        )


def _read_listing(path: Path) -> list[Letter]:
    letters = []
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    letters.append(msgspec.json.decode(line, type=Letter))
            except (ValueError, RecursionError) as error:
                raise UserError(
                    f"{path}:{number} is not a line of `dead-letters`: {error}"
                ) from None
    return letters


async def _each(letters: list[Letter]) -> AsyncIterator[Letter]:
    for letter in letters:
        yield letter
