"""`ingest bluesky` against a WebSocket server on loopback, and a first start without a model."""

import asyncio
import json
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
from aiohttp import web

from benchmarks.jetstream import commit, in_version_2, serving, uri_of
from pipeline.feeds.connection import REWIND_SECONDS
from pipeline.feeds.jetstream import COLLECTIONS, LEXICON, REPOST
from pipeline.starter import STARTER
from tests.commands import wait_for
from tests.kafka import consume

START = 1_790_000_000


class Jetstream:
    """Sends the events from the cursor on, and then hangs up."""

    def __init__(self):
        self.events, self.queries, self.refusals = [], [], []
        self.refuses_cursors = False

    def add(self, author, record, **options):
        number = len(self.events)
        self.events.append(
            commit(f"did:plc:{author}", f"{number}", START + number, record, **options)
        )
        return {"uri": uri_of(self.events[-1])}

    async def answer(self, request):
        self.queries.append(request.query)
        if self.refusals:
            return web.Response(status=self.refusals.pop())
        if self.refuses_cursors and "cursor" in request.query:
            return web.json_response({"error": "CursorTooOld"}, status=400)
        socket = web.WebSocketResponse(protocols=["xrpc.v1.json"])
        await socket.prepare(request)
        await socket.send_str("{broken")
        for event in self.events:
            if event["time_us"] >= int(request.query.get("cursor", 0)):
                await socket.send_json(in_version_2(event) if socket.ws_protocol else event)
        await asyncio.sleep(0.3)
        await socket.close()
        return socket

    def wait_until_saved(self):
        wanted = str(self.events[-1]["time_us"] - REWIND_SECONDS * 10**6)
        wait_for(lambda: self.queries and self.queries[-1].get("cursor") == wanted)


@pytest.fixture
def jetstream():
    server = Jetstream()
    with serving(server.answer) as server.address:
        yield server


def test_a_filtered_feed_outlasts_refusals_a_kill_and_an_expired_cursor(deployment, jetstream):
    command = ("ingest", "bluesky", "--keyword", "flood", "--url", f"{jetstream.address}/subscribe")
    wanted = jetstream.add("ann", {"text": "A flood in town"})
    other = jetstream.add("ann", {"text": "A cat"})
    for _ in range(2 * REWIND_SECONDS):
        jetstream.add("bo", {"reply": {"parent": other}, "text": "flood"})
    jetstream.refusals = [503, 429]
    feed = deployment.start(*command)
    jetstream.wait_until_saved()
    assert "HTTP 503" in feed.log
    assert tuple(jetstream.queries[0].getall("wantedCollections")) == COLLECTIONS
    feed.process.kill()
    feed.process.wait()

    reply = jetstream.add("bo", {"reply": {"parent": wanted}, "text": "Really?"})
    feed = deployment.start(*command)
    jetstream.wait_until_saved()
    assert feed.stop() == 0

    jetstream.events[:] = [commit("did:plc:cy", "9", START + 9999, {"subject": reply}, REPOST)]
    jetstream.refuses_cursors = True
    feed = deployment.start(*command)
    wait_for(lambda: "any there were are lost" in feed.log)
    jetstream.wait_until_saved()
    sent = {json.loads(record.value)["id"] for record in consume(deployment, "posts")}
    assert sent == {wanted["uri"], reply["uri"], uri_of(jetstream.events[0])}


def test_a_wrong_address_or_filter_is_named(deployment, jetstream):
    def failure(*arguments):
        return deployment.run("ingest", "bluesky", "--url", *arguments, fails=True).stderr

    jetstream.refusals = [404]
    assert "HTTP 404: check --url" in failure(jetstream.address)
    assert "must be a WebSocket address" in failure("127.0.0.1")
    assert "a code such as en" in failure(jetstream.address, "--lang", "English")


def test_a_first_start_gives_verdicts_on_a_live_feed_and_lets_go_of_it(deployment, jetstream):
    lonely = jetstream.add("ann", {"text": "Nobody answers this"})
    busy, gone = (jetstream.add(name, {"text": "The bridge is down"}) for name in ("bo", "cy"))
    for source in (busy, gone, {"uri": lonely["uri"] + "-unseen"}):
        quote = jetstream.add("di", {"text": "Look", "embed": {"record": source}})
        jetstream.add("ed", {"text": "Is it?", "reply": {"parent": quote, "root": quote}})
    deployment.settings |= {"starter": True, "min_posts": 3}
    server = deployment.serve()
    feed = deployment.start("ingest", "bluesky", "--url", f"{jetstream.address}/xrpc/{LEXICON}")
    jetstream.wait_until_saved()
    assert tuple(jetstream.queries[0].getall("collections")) == COLLECTIONS
    found = {root: (v["posts"], v["model"]) for root, v in deployment.drained().items()}
    assert found == {busy["uri"]: (3, STARTER), gone["uri"]: (3, STARTER)}
    assert server.metric("rumorline_waiting_posts") == 2

    status = {"active": False, "status": "deleted"}
    when = (START + 20) * 10**6
    jetstream.events.append(
        {"did": "did:plc:cy", "time_us": when, "kind": "account", "account": status}
    )
    jetstream.wait_until_saved()
    assert feed.stop() == 0
    assert deployment.drained().keys() == {busy["uri"]}
    run_the_manuals_examples(deployment, busy["uri"])

    assert server.stop() == 0
    deployment.settings["live_hours"] = 1 / 3600
    time.sleep(1)
    server = deployment.serve("--only", "intake,cascades")
    wait_for(lambda: server.metric("rumorline_orphans_total") == 2)
    wait_for(lambda: not server.metric("rumorline_open_cascades"))


def run_the_manuals_examples(deployment, root):
    page = Path(__file__).parents[3] / "docs" / "python.md"
    examples = re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
    command = deployment.command([]) | {"args": [sys.executable, "-c", "\n".join(examples)]}
    output = subprocess.run(**command, stdout=subprocess.PIPE, text=True, check=True, timeout=120)
    assert [line.split()[0] for line in output.stdout.splitlines()] == ["1", root, root]
