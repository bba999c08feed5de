"""One pipeline, one console and one browser serve all of these."""

import json
import re
import secrets
import shutil
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlencode

import pytest
from aiokafka import TopicPartition
from aiokafka.admin import RecordsToDelete
from playwright.sync_api import expect, sync_playwright

from pipeline.dumps.sample import make_sample
from tests import kafka
from tests.commands import Rumorline, files_holding, wait_for
from tests.pipeline.console.client import Console
from topics.codec import encode
from topics.messages import Post

SAMPLE = make_sample()
LABELS = [label for label in SAMPLE.labels if int(label.id.split("-")[1]) < 40]
UNLABELLED = sorted(SAMPLE.cascades.keys() - {label.id for label in LABELS})
MARKUP = '<img src=x onerror="alert(1)"><script>alert(2)</script> &amp;'
ODD_ID, ODD_AUTHOR = "at://did:plc:a+b/app.bsky.feed.post/../3k?x=1&y#%2F é", "did:plc:<b>/?"
TIME = SAMPLE.posts[0].time + timedelta(days=400)
ODD_POSTS = [
    Post(ODD_ID, "source", TIME, author=ODD_AUTHOR, text=MARKUP),
    Post("odd-reply", "reply", TIME, parent=ODD_ID, author="bo", text=MARKUP),
]
NETWORK = re.compile("Failed to (fetch|load resource)")

expect.set_options(timeout=60_000)


def aside(helper):
    """Playwright has an event loop running in this thread, and these start their own."""

    def call(*arguments):
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(helper, *arguments).result()

    return call


produce, consume, administer = map(aside, (kafka.produce, kafka.consume, kafka.administer))


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory, broker):
    """Its model is that of one night's retraining."""
    settings = {"broker": broker, "topic_prefix": f"{secrets.token_hex(4)}."}
    with Rumorline(tmp_path_factory.mktemp("console") / "home", **settings) as pipeline:
        pipeline.serve()
        produce(pipeline, "posts", [b"not json", *map(encode, SAMPLE.posts + ODD_POSTS)])
        produce(pipeline, "labels", map(encode, LABELS))
        pipeline.drained()
        assert ": promoted" in pipeline.run("retrain").stdout
        pipeline.drained()
        yield pipeline


@pytest.fixture(scope="module")
def console(pipeline):
    with pipeline.elsewhere("desk", storage=pipeline.home, checkpoint_hours=0.0001) as desk:
        yield Console.start(desk)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, console):
    """Fails the test if a script fails, the policy is broken, or anything comes from elsewhere."""
    problems = []
    with browser.new_context(base_url=console.url) as context:
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        page.on("console", lambda m: NETWORK.search(m.text) or problems.append(m.text))
        page.on("request", lambda r: r.url.startswith(console.url) or problems.append(r.url))
        yield page
    assert not problems


def visit(page, name, **query):
    page.goto(f"/#/{name}?{urlencode(query)}")


def rows(page):
    return page.locator("main .selectable > li")


def shown_ids(page):
    return rows(page).evaluate_all("rows => rows.map(row => row.dataset.id)")


def test_the_api_has_the_pipelines_verdicts_and_opinions(pipeline, console):
    verdicts, queue = pipeline.drained(), console.get("queue", limit=200)
    found = {entry["id"]: entry["estimate"]["probabilities"] for entry in queue["entries"]}
    assert found == {root: verdict["probabilities"] for root, verdict in verdicts.items()}
    events = console.get("events", limit=200)["events"]
    assert {event["id"] for event in events} == {verdict["event"] for verdict in verdicts.values()}

    # An unlabelled cascade's crowd is the consensus of the opinions on its accounts' pages.
    root = UNLABELLED[0]
    accounts = set(console.get("spread", id=root)["authors"])
    opinions = [console.get("account", id=name)["opinion"] for name in accounts]
    evidence = sum(1 / opinion["uncertainty"] - 1 for opinion in opinions)
    assert 1 / (1 + evidence) == pytest.approx(verdicts[root]["opinion"]["uncertainty"], abs=1e-4)


def test_the_models_page_has_the_nights_report_and_the_stages(page, console):
    (model,) = (model for model in console.get("models")["models"] if model["current"])
    assert console.get("health")["dead_letters"] == 1
    visit(page, "models")
    expect(page.get_by_role("img", name="Accuracy of each night's model")).to_be_visible()
    expect(page.get_by_role("row", name=model["version"])).to_contain_text("Promoted")
    expect(page.locator(".stages dd")).to_have_text(["Caught up"] * 9)
    with page.expect_popup() as report:
        page.get_by_role("link", name="Report").click()
    expect(report.value.locator("h1")).to_have_text(f"Model {model['version']}: promoted")
    assert console.request("/reports/..%2Fmodels%2F" + model["version"])[0] == 404


def test_the_queue_is_filtered_searched_paged_and_grouped_by_event(page, console):
    page.goto("/")
    expect(rows(page)).to_have_count(50)
    assert shown_ids(page) == [entry["id"] for entry in console.get("queue")["entries"]]
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".pager")).to_contain_text("51 to 100 of")

    page.get_by_label("Labelled", exact=True).select_option("Unlabelled")
    expect(rows(page)).to_have_count(len(UNLABELLED) + 1)
    page.keyboard.press("/")
    page.keyboard.type(UNLABELLED[0].upper())
    expect(rows(page)).to_have_count(1)
    page.reload()
    expect(rows(page)).to_have_attribute("data-id", UNLABELLED[0])
    page.get_by_label("Search").fill("no such words")
    expect(page.get_by_text("Nothing matches")).to_be_visible()

    page.keyboard.press("Escape")
    page.keyboard.press("e")
    expect(page.locator(".events li")).not_to_have_count(0)
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator(".entries li")).to_have_count(
        console.get("events")["events"][1]["cascades"]
    )


def test_markup_stays_text_and_odd_ids_survive_in_links(page):
    visit(page, "queue", search="onerror")
    rows(page).get_by_role("link", name=MARKUP).click()
    expect(page.locator(".lead h1")).to_have_text(MARKUP)
    expect(page.locator(".replies .post")).to_have_text(MARKUP)
    expect(page.get_by_role("img", name="A tree of 2 posts")).to_be_visible()
    page.locator(".tree .source").hover()
    expect(page.locator(".pointed")).to_have_text(f"{ODD_AUTHOR} posted: {MARKUP}")
    assert page.locator("main img, main script").count() == 0
    page.locator(".lead .account").click()
    expect(page.locator(".heading h1")).to_have_text(ODD_AUTHOR)
    assert shown_ids(page) == [ODD_ID]


def test_a_label_from_the_keyboard_moves_linked_verdicts_and_is_undone(page, pipeline, console):
    suggestions = console.get("suggestions")
    assert suggestions[0]["removes"] > suggestions[-1]["removes"]
    root = suggestions[1]["entry"]["id"]

    def linked_crowds():
        return [
            link["entry"]["estimate"]["opinion"]
            for link in console.get("cascade", id=root)["links"]
        ]

    before = linked_crowds()
    visit(page, "suggestions")
    expect(rows(page)).to_have_count(len(suggestions))
    page.keyboard.press("j")
    page.keyboard.press("3")
    page.keyboard.type("The photo is from 2019")
    page.keyboard.press("Tab")
    page.keyboard.type("tester\n")
    expect(page.locator("#receipt")).to_contain_text("Labelled false")
    expect(page.locator("#receipt .move").first).to_be_visible()
    assert root not in shown_ids(page)

    page.keyboard.press("u")
    expect(page.locator("#receipt")).to_contain_text("unlabelled again")
    wait_for(lambda: linked_crowds() == before)
    sent = [json.loads(record.value) for record in consume(pipeline, "labels")[-2:]]
    assert sent == [
        {"id": root, "label": "false", "by": "tester", "reason": "The photo is from 2019"},
        {"id": root, "label": None, "by": "tester", "reason": "Undone"},
    ]


def test_undo_restores_the_earlier_label_unless_another_has_come_since(console):
    old = LABELS[0]
    label = partial(console.post, "label", id=old.id, by="tester", reason="a test")
    undo = partial(console.post, "undo", id=old.id, by="tester")
    first, second = label(label="false"), label(label=None)
    assert "changed since" in undo(status=409, offset=first["offset"])["error"]
    assert undo(offset=second["offset"])["label"] == "false"
    restored = undo(offset=first["offset"])
    assert (restored["label"], restored["event"]) == (old.label, old.event)
    assert old.by in restored["reason"]
    assert console.get("cascade", id=old.id)["entry"]["label"] == restored


def test_no_page_is_wider_than_a_phone_and_each_follows_dark_mode(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    pages = {"queue": {}, "events": {}, "models": {}, "cascade": {"id": ODD_ID}}
    for name, query in (pages | {"account": {"id": "synthetic-user-2"}}).items():
        visit(page, name, **query)
        expect(page).to_have_title(re.compile(name, re.IGNORECASE))
        expect(page.locator("[aria-busy]")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, name
    colour = page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
    assert max(map(int, re.findall(r"\d+", colour))) < 50


def test_the_page_says_when_it_is_out_of_touch_and_recovers(page):
    visit(page, "cascade", id="missing")
    expect(page.get_by_text("This cascade has no verdict")).to_be_visible()
    page.context.set_offline(True)
    page.keyboard.press("q")
    expect(page.locator("#lost")).to_be_visible()
    page.context.set_offline(False)
    expect(rows(page)).to_have_count(50)
    expect(page.locator("#lost")).to_be_hidden()


@pytest.mark.parametrize(
    ("name", "asked", "status", "cause"),
    [
        ("queue", {"limit": 10**6}, 400, "limit"),
        ("queue", {"order": "id; DROP TABLE ranking"}, 400, "order"),
        ("queue", {"colour": "red"}, 400, "colour"),
        ("cascade", {}, 400, "id"),
        ("account", {"id": b"\xff\x00"}, 404, "no post"),
        ("label", {"label": "rumor"}, 400, "classes are"),
        ("label", {"reason": " "}, 400, "reason"),
        ("label", {"by": "\ud800"}, 400, "surrogate"),
        ("label", {"reason": "x" * 100_000}, 413, "size"),
        ("label", {"id": "missing"}, 404, "no verdict"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(console, name, asked, status, cause):
    label = {"id": ODD_ID, "label": "false", "by": "tester", "reason": "a test"}
    ask = partial(console.post, **label) if name == "label" else console.get
    assert cause in ask(name, status, **asked)["error"]


def test_another_site_can_neither_read_nor_write_nor_frame_it(browser, console, tmp_path):
    label = json.dumps({"id": ODD_ID, "label": "false", "by": "stranger", "reason": "forged"})
    for headers in ({}, {"Origin": "http://other.example"}, {"Origin": "null"}):
        assert console.request("/api/label", label.encode(), headers)[0] == 403
    assert console.request("/api/queue", headers={"Host": "rebound.example"})[0] == 403
    assert "frame-ancestors 'none'" in console.request("/")[1]["Content-Security-Policy"]

    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as other, browser.new_page() as page:
        Thread(target=other.serve_forever).start()
        try:
            page.goto(f"http://127.0.0.1:{other.server_port}/")
            ask = "([url, options]) => fetch(url, options).then(r => r.text(), () => 'blocked')"
            write = {"method": "POST", "mode": "no-cors", "body": label}
            assert page.evaluate(ask, [f"{console.url}/api/queue", {}]) == "blocked"
            assert page.evaluate(ask, [f"{console.url}/api/label", write]) == "blocked"
        finally:
            other.shutdown()
    assert console.get("cascade", id=ODD_ID)["labels"] == []


def test_without_a_pipeline_the_queue_is_empty_and_a_stage_with_work_is_stuck(browser, deployment):
    def stuck():
        return {stage["name"] for stage in idle.get("health")["stages"] if stage["stuck"]}

    deployment.settings["stall_seconds"] = 5
    idle = Console.start(deployment)
    produce(deployment, "posts", [encode(ODD_POSTS[0])])
    assert not stuck()
    with browser.new_page() as page:
        page.goto(idle.url)
        expect(page.get_by_text("No verdicts yet")).to_be_visible()
    wait_for(lambda: stuck() == {"intake", "archiver"})


def test_it_does_not_start_beyond_loopback_without_a_password(rumorline):
    refusal = rumorline.run("console", "--host", "0.0.0.0", fails=True).stderr
    assert "RUMORLINE_CONSOLE_PASSWORD" in refusal


def test_what_is_erased_leaves_the_open_page_the_api_and_the_file(page, pipeline, console):
    def held(word):
        return files_holding(word.encode(), pipeline.home.with_name("desk"))

    posts = [
        Post("doomed", "source", TIME, author="quentin", text="zebras on the runway"),
        Post("doomed-1", "reply", TIME, "doomed", author="xavier", text="yaks too"),
        Post("doomed-2", "reply", TIME, "doomed", author="wanda", text="and voles"),
    ]
    # Any erasure has the console write all that it holds to its file.
    produce(pipeline, "posts", map(encode, [*posts, Post("unknown", "delete", TIME)]))
    visit(page, "cascade", id="doomed")
    expect(page.locator(".replies li")).to_have_count(2)
    wait_for(lambda: held("yaks") and held("voles") and held("zebras"))

    erasures = Post("xavier", "forget", TIME), Post("doomed-2", "delete", TIME)
    produce(pipeline, "posts", map(encode, erasures))
    expect(page.locator("body")).not_to_contain_text(re.compile("yaks|xavier|voles|wanda"))
    console.get("account", 404, id="xavier")
    produce(pipeline, "posts", [encode(Post("doomed", "delete", TIME))])
    expect(page.get_by_text("This cascade has no verdict")).to_be_visible()
    page.keyboard.press("3")
    assert "zebras" not in page.content()
    assert console.get("queue", search="doomed")["total"] == 0
    wait_for(lambda: not any(map(held, ("yaks", "voles", "wanda", "zebras", "quentin"))))


def test_another_console_has_the_same_view_from_the_archive_and_asks_its_password(
    pipeline, console
):
    def answers(console):
        cascade = console.get("cascade", id=LABELS[0].id)
        return console.get("queue", limit=200), cascade["labels"], console.get("spread", id=ODD_ID)

    pipeline.drained()
    everything = RecordsToDelete(-1)
    for topic, partitions in (("posts", 4), ("labels", 1)):
        name = pipeline.settings["topic_prefix"] + topic
        places = {TopicPartition(name, number): everything for number in range(partitions)}
        administer(pipeline.settings["broker"], lambda admin, p=places: admin.delete_records(p))

    def login(password):
        return {"Authorization": f"Basic {b64encode(f'anyone:{password}'.encode()).decode()}"}

    with pipeline.elsewhere("guarded", storage=pipeline.home, console_password="sésame") as other:
        guarded = Console.start(other, login("sésame"))
        assert answers(guarded) == answers(console)
        for wrong in (login("sesame"), {"Authorization": "Basic !"}, {"Authorization": ""}):
            status, headers, _ = guarded.request("/api/queue", headers=wrong)
            assert (status, headers["WWW-Authenticate"][:5]) == (401, "Basic")
        assert guarded.process.stop() == 0
        assert not list((other.home / "state").glob("*/*"))
