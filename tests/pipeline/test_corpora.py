"""`data get`, from a mirror on loopback."""

import tarfile
import threading
import zipfile
from functools import partial
from hashlib import sha256
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import pytest

from pipeline.corpora import download
from pipeline.corpora.catalog import CORPORA, Corpus, Part
from pipeline.dumps import read_dump
from pipeline.errors import UserError


@pytest.fixture
def mirror(tmp_path):
    (folder := tmp_path / "mirror").mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield SimpleNamespace(folder=folder, url=f"http://127.0.0.1:{server.server_port}/")
        server.shutdown()


@pytest.mark.parametrize("name", ["twitter15", "twitter16", "politifact", "buzzfeed"])
def test_the_checksums_are_those_of_the_real_corpus(name, corpus, mirror, tmp_path):
    packed, *extras = CORPORA[name].parts
    with (
        tarfile.open(corpus(name)) as source,
        zipfile.ZipFile(mirror.folder / packed.name, "w") as archive,
    ):
        archive.writestr("top/run-me.sh", "")
        for member in (member for member in source if member.isfile()):
            content = source.extractfile(member).read()
            archive.writestr(f"top/{member.name}", content.replace(b"\n", b"\r\n"))
            for part in (part for part in extras if member.name.endswith(part.name)):
                (mirror.folder / part.name).write_bytes(content)
    dump = download.fetch(CORPORA[name], tmp_path / name, mirror.url)
    assert (dump / "CREDITS.txt").read_text().strip() == CORPORA[name].credit
    assert not list(dump.rglob("*.sh"))
    if not extras:
        assert f"{len(read_dump(dump).labels)} news items" in CORPORA[name].about


def test_a_file_is_kept_as_it_is_and_fetched_once(mirror, tmp_path, monkeypatch):
    (mirror.folder / "a.jsonl").write_bytes(b"content")
    part = Part("a.jsonl", f"{mirror.url}a.jsonl", sha256(b"content").hexdigest())
    wanted = Corpus("", "", [part], "a.jsonl")
    with monkeypatch.context() as patch:
        patch.setattr(download, "MAX_BYTES", 3)
        with pytest.raises(UserError, match="is over"):
            download.fetch(wanted, tmp_path / "a", None)
    assert download.fetch(wanted, tmp_path / "a", None).read_bytes() == b"content"
    (mirror.folder / "a.jsonl").unlink()
    assert download.fetch(wanted, tmp_path / "a", None).read_bytes() == b"content"


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("PHEME", "fails its checksum"),
        ("buzzfeed", "is damaged"),
        ("twitter16", "404"),
        ("weibo", "choose from twitter15"),
    ],
)
def test_a_failure_is_named_and_leaves_nothing(name, reason, mirror, rumorline, tmp_path):
    for file in ("pheme.tar.gz", "fakenewsnet.zip"):
        (mirror.folder / file).write_text("<html>Please sign in")
    out = tmp_path / "out"
    failure = rumorline.run("data", "get", name, "--mirror", mirror.url, "--out", out, fails=True)
    assert reason in failure.stderr
    assert not list(out.glob("*"))
