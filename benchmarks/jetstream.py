"""A stand-in for Jetstream on loopback, and synthetic events for it."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from random import Random
from typing import Any

from aiohttp import web

from benchmarks.synthetic import WORDS
from pipeline.feeds.jetstream import LEXICON, POST, REPOST

Event = dict[str, Any]
Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

MIX = {"source": 45, "repost": 30, "reply": 19, "quote": 4, "delete": 2}
ON_UNSEEN_POSTS = 0.3
RECENT_POSTS = 50_000
ACCOUNTS = 1_000_000


def commit(author: str, key: str, time: float, record: Event | None, kind: str = POST) -> Event:
    """In version 1. Without a record, it is a deletion."""
    change = {"operation": "create" if record else "delete", "collection": kind, "rkey": key}
    change |= {"record": record} if record else {}
    return {"did": author, "time_us": round(time * 1e6), "kind": "commit", "commit": change}


def uri_of(event: Event) -> str:
    return f"at://{event['did']}/{event['commit']['collection']}/{event['commit']['rkey']}"


def in_version_2(event: Event) -> Event:
    kind, time = event["kind"], datetime.fromtimestamp(event["time_us"] / 1e6, UTC)
    payload = {"$type": f"{LEXICON}#{kind}", "did": event["did"], "time": time.isoformat()}
    payload |= event["commit"] if kind == "commit" else {kind: event[kind]}
    return {"$type": "message", "payload": payload | {"seq": event["time_us"] % 10**12}}


def firehose(start: float, rate: float, seed: int = 0) -> Iterator[Event]:
    """Most sources get no answer. A post that has had one is the likelier to get the next."""
    chance, targets, sources = Random(seed), [], []
    for number in range(1 << 62):
        (kind,) = chance.choices([*MIX], [*MIX.values()]) if sources else ["source"]
        author = f"did:plc:{hash((chance.randrange(ACCOUNTS), 0)) % 2**64:024x}"
        key, time = f"{number:013x}", start + number / rate
        record: Event = {"text": " ".join(chance.choices(WORDS, k=chance.randint(4, 36)))}
        if kind == "delete":
            yield commit(*chance.choice(sources[-1000:]), time, None)
            continue
        if kind == "source":
            sources.append((author, key))
        elif chance.random() < ON_UNSEEN_POSTS:
            record = _answer(kind, record, f"at://{author}/{POST}/unseen")
        else:
            target = targets[-chance.randint(1, min(len(targets), RECENT_POSTS))]
            targets += [target] * 4
            record = _answer(kind, record, target)
        event = commit(author, key, time, record, REPOST if kind == "repost" else POST)
        if kind == "source" or (kind != "repost" and chance.random() < 0.5):
            targets.append(uri_of(event))
        yield event


def _answer(kind: str, record: Event, uri: str) -> Event:
    link = {"uri": uri}
    if kind == "repost":
        return {"subject": link}
    return record | (
        {"reply": {"parent": link}} if kind == "reply" else {"embed": {"record": link}}
    )


@contextmanager
def serving(handler: Handler) -> Iterator[str]:
    """Answers every path, from a thread. Gives its `ws://` address."""
    app, loop = web.Application(), asyncio.new_event_loop()
    app.router.add_get("/{path:.*}", handler)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
    (thread := threading.Thread(target=loop.run_forever)).start()
    try:
        yield f"ws://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
