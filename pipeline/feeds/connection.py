"""A Jetstream subscription that outlives its connections."""

import asyncio
import logging
import random
import time
from collections.abc import AsyncIterator, Callable
from http import HTTPStatus

from aiohttp import ClientError, ClientSession, ClientTimeout, WSMsgType, WSServerHandshakeError
from yarl import URL

from pipeline.errors import UserError
from pipeline.feeds.jetstream import COLLECTIONS, LEXICON

log = logging.getLogger(__name__)

PUBLIC_URL = f"wss://jetstream.us-east.bsky.network/xrpc/{LEXICON}"
# Events are not strictly in order of time, and servers differ. What comes twice counts once.
REWIND_SECONDS = 5
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 60.0
HEARTBEAT_SECONDS = 30
# Twice the largest record that the network carries.
MAX_FRAME_BYTES = 4 << 20

_PASSING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


def read_address(text: str) -> URL:
    try:
        url = URL(text)
        if url.scheme in ("ws", "wss") and url.host:
            return url
    except ValueError:
        pass
    raise UserError(f"--url must be a WebSocket address, such as {PUBLIC_URL}")


async def subscribe(url: URL, cursor: Callable[[], float | None]) -> AsyncIterator[str | bytes]:
    """Frames without end. Each connection starts a little before the cursor."""
    pause, is_expired = FIRST_PAUSE, False
    timeout = ClientTimeout(total=HEARTBEAT_SECONDS)
    async with ClientSession(timeout=timeout, trust_env=True) as session:
        while True:
            start, connected = None if is_expired else cursor(), time.monotonic()
            try:
                async for frame in _connect(session, url, start):
                    is_expired = False
                    yield frame
                cause = "the server closed the connection"
            except WSServerHandshakeError as error:
                cause = f"HTTP {error.status}"
                if error.status == HTTPStatus.BAD_REQUEST and start is not None:
                    cause, is_expired = "it refuses the cursor, so the feed starts now", True
                elif (
                    error.status < HTTPStatus.INTERNAL_SERVER_ERROR and error.status not in _PASSING
                ):
                    raise UserError(f"{url.host} answers with {cause}: check --url") from None
            except (ClientError, OSError) as error:
                cause = str(error) or "no answer"
            if time.monotonic() - connected > LONGEST_PAUSE:
                pause = FIRST_PAUSE
            log.warning("Jetstream at %s: %s. Trying again within %g s", url.host, cause, pause)
            await asyncio.sleep(random.uniform(pause / 2, pause))
            pause = min(2 * pause, LONGEST_PAUSE)


async def _connect(
    session: ClientSession, url: URL, start: float | None
) -> AsyncIterator[str | bytes]:
    """Both versions take a time as the cursor. Unlike a sequence number, it suits any server."""
    is_v2 = url.path.endswith(LEXICON)
    url = url.update_query({"collections" if is_v2 else "wantedCollections": COLLECTIONS})
    if start is not None:
        url = url.update_query(cursor=int((start - REWIND_SECONDS) * 1e6))
    async with session.ws_connect(
        url,
        protocols=["xrpc.v1.json"] if is_v2 else [],
        heartbeat=HEARTBEAT_SECONDS,
        max_msg_size=MAX_FRAME_BYTES,
    ) as socket:
        log.info("Connected to %s", url.host)
        async for message in socket:
            if message.type is WSMsgType.ERROR:
                raise ClientError(message.data)
            yield message.data
