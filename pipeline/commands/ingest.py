import re
from collections.abc import Sequence
from contextlib import suppress

from pipeline.errors import UserError
from pipeline.feeds.bluesky import BlueskyFeed
from pipeline.feeds.connection import PUBLIC_URL, read_address
from pipeline.feeds.interest import Interest
from pipeline.feeds.memory import open_memory
from pipeline.kafka.client import on_cluster, with_broker
from pipeline.settings import Settings


def ingest_bluesky(
    url: str | None, languages: Sequence[str], keywords: Sequence[str], settings: Settings
) -> None:
    address, languages = read_address(url or PUBLIC_URL), _split(languages, "--lang")
    for language in languages:
        if not re.fullmatch(r"[A-Za-z]{2,3}(-\w+)*", language):
            raise UserError(f"--lang takes a code such as en or pt, not {language!r}")
    interest = Interest(languages, _split(keywords, "--keyword"))
    path = settings.home / "feeds" / f"{settings.topic_prefix}bluesky.sqlite"
    with suppress(KeyboardInterrupt), open_memory(path) as memory:
        on_cluster(with_broker(settings), BlueskyFeed(address, interest, memory).run)


def _split(values: Sequence[str], flag: str) -> list[str]:
    parts = [part.strip() for value in values for part in value.split(",") if part.strip()]
    if values and not parts:
        raise UserError(f"{flag} is empty: leave it out to keep every post")
    return parts
