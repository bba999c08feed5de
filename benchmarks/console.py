"""`python -m benchmarks.console`: the console with 100,000 cascades, over Kafka, in Chromium.

The verdicts are drawn at random and written straight to their topic: no model runs.
"""

import asyncio
import json
import shutil
import statistics
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any
from urllib.error import URLError
from urllib.request import urlopen

import psutil
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from benchmarks.results import record
from benchmarks.rig import RUMORLINE, environment
from models.classes import FOUR_CLASSES
from pipeline.broker.local import local_broker
from pipeline.dumps.sample import make_sample
from pipeline.kafka.client import on_cluster
from pipeline.kafka.cluster import Cluster
from pipeline.kafka.replay import replay
from pipeline.processes import Children, choose_port
from pipeline.settings import Settings, load_settings
from topics.catalog import VERDICTS
from topics.codec import encode
from topics.messages import Evidence, Label, Opinion, Post, Verdict

CASCADES, ACCOUNTS, LARGE = 100_000, 200_000, 3000
LAPS = 9
START = datetime(2024, 1, 1, tzinfo=UTC)
REQUESTS = (
    "queue",
    "queue?estimate=false&confident=true&labelled=false",
    "queue?search=llama+vantry",
    "queue?order=newest&offset=50000",
    "events",
    "suggestions",
    "cascade?id=c0",
    "spread?id=c0",
    "models",
)
# Each page's address, and an element that it has once it is drawn.
PAGES = {"queue": ("#/queue", ".entries li"), "large cascade": ("#/cascade?id=c0", ".tree svg")}
TIME_TO_PAINT = """async ([address, element]) => {
    const frame = () => new Promise(requestAnimationFrame);
    location.hash = "#/nowhere";
    while (document.querySelector(element)) await frame();
    const started = performance.now();
    location.hash = address;
    while (!document.querySelector(element)) await frame();
    await frame();
    return performance.now() - started;
}"""


def cascades(chance: Random) -> Iterator[list[Post]]:
    """The first is large. Most of the others have a few posts."""
    sample = make_sample().posts
    claims, replies = ([p.text for p in sample if p.kind == kind] for kind in ("source", "reply"))
    for number in range(CASCADES):
        root, posted = f"c{number}", START + timedelta(minutes=number)
        size = min(int(2 * chance.paretovariate(1.5)), LARGE) if number else LARGE
        authors = [f"user-{int(ACCOUNTS * chance.random() ** 2)}" for _ in range(size)]
        thread = [Post(root, "source", posted, author=authors[0], text=chance.choice(claims))]
        for position, author in enumerate(authors[1:]):
            parent = thread[int(len(thread) * chance.random() ** 6)]
            text = chance.choice(replies) if chance.random() < 0.3 else None
            posted = parent.time + timedelta(seconds=chance.expovariate(1 / 1800))
            kind = "reply" if text else "repost"
            thread.append(Post(f"{root}-{position}", kind, posted, root, parent.id, author, text))
        yield thread


def verdict_for(thread: list[Post], chance: Random) -> Verdict:
    weights = {name: chance.random() ** 4 for name in FOUR_CLASSES}
    odds = {name: weight / sum(weights.values()) for name, weight in weights.items()}
    label, event = max(odds, key=odds.__getitem__), f"c{chance.randrange(CASCADES // 4)}"
    evidence = Evidence(len(thread), 0, {"crowd": 1, "text": -0.5})
    crowd, is_sure = Opinion(0.3, 0.2, 0.5), odds[label] > 0.8
    fields = odds, is_sure, odds, crowd, len(thread), event, evidence
    return Verdict(thread[0].id, label, *fields, "random", 0, START)


async def fill(cluster: Cluster) -> int:
    """Labels a tenth of the cascades. Returns the number of posts."""
    chance = Random(0)
    threads = list(cascades(chance))
    posts = [post for thread in threads for post in thread]
    labels = [
        (START, Label(thread[0].id, chance.choice(FOUR_CLASSES))) for thread in threads[5::10]
    ]
    await replay(cluster, posts, labels)
    async with cluster.producer() as producer:
        send = partial(producer.send, cluster.name(VERDICTS))
        verdicts = (verdict_for(thread, chance) for thread in threads)
        await asyncio.gather(*[await send(encode(v), v.id.encode()) for v in verdicts])
    return len(posts)


def fetch(url: str) -> Any:
    with urlopen(url) as response:
        return json.load(response)


def seconds_until_ready(url: str) -> float:
    started = time.monotonic()
    while True:
        time.sleep(0.5)
        try:
            if fetch(f"{url}/api/status")["ready"]:
                return time.monotonic() - started
        except URLError:
            if time.monotonic() - started > 60:
                raise


def request_milliseconds(url: str) -> float:
    started = time.monotonic()
    fetch(url)
    return 1000 * (time.monotonic() - started)


def median_and_worst(lap: Callable[[], float]) -> list[int]:
    laps = [lap() for _ in range(LAPS)]
    return [round(statistics.median(laps)), round(max(laps))]


def time_pages(url: str) -> dict[str, list[int]]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(url)
        page.wait_for_selector(".entries li")
        return {
            f"ms to paint the {name}": median_and_worst(partial(page.evaluate, TIME_TO_PAINT, what))
            for name, what in PAGES.items()
        }


def measure(settings: Settings) -> dict[str, object]:
    result: dict[str, object] = {"posts": on_cluster(settings, fill)}
    url = f"http://127.0.0.1:{settings.console_port}"
    with Children(patience=10) as children:
        console = psutil.Process(children.start([RUMORLINE, "console"], environment(settings)).pid)
        result["seconds to rebuild"] = seconds_until_ready(url)
        result["CPU-seconds to rebuild"] = sum(console.cpu_times()[:2])
        for path in REQUESTS:
            lap = partial(request_milliseconds, f"{url}/api/{path}")
            result[f"ms for {path}"] = median_and_worst(lap)
        result |= time_pages(url)
        result["MB of memory"] = console.memory_info().rss / 1e6
        result["MB of disk"] = next(settings.home.glob("state/*/*.sqlite")).stat().st_size / 1e6
    return result


if __name__ == "__main__":
    with TemporaryDirectory() as home:
        own = Settings(Path(home), load_settings().cache, console_port=choose_port(None))
        with local_broker(own.home, own.cache, choose_port(None)) as broker:
            record("console", measure(replace(own, broker=broker.address)))
