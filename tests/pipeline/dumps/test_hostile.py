"""Damaged and hostile dumps give posts or a clear error, and write nothing."""

import io
import json
import os
import tarfile
import tracemalloc
import zipfile
from contextlib import suppress
from random import Random

import pytest

from pipeline.archive.tables import Row, to_table
from pipeline.dumps import read_dump
from pipeline.errors import UserError
from pipeline.nodes import to_node, to_post
from topics.codec import MessageError, decode_label, decode_post, encode

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 300))
POST = b'{"id": "s", "kind": "source", "time": "2015-01-17T12:00:00+01:00", "text": "x"}\n'
REPLY = b'{"id": 2, "kind": "reply", "time": 1421496000.5, "parent": "s", "author": "bo"}\n'
LABEL = b'{"id": "s", "label": "true", "time": "Sat Jan 17 12:00:00 +0000 2015"}\n'
ID = "552783667052167168"
THREAD = "e-all-rnr-threads/rumours/1/"


def tweet(number, parent=None):
    fields = {"id": number, "text": "x", "user": {"id": 5}, "in_reply_to_status_id": parent}
    return json.dumps(fields | {"created_at": "Wed Jan 07 11:06:08 +0000 2015"}).encode()


DUMPS = {
    "jsonl": {"posts.jsonl": POST + REPLY, "labels.jsonl": LABEL},
    "twitter": {
        "label.txt": f"false:{ID}\n".encode(),
        "source_tweets.txt": f"{ID}\tThe bridge is down\n".encode(),
        f"tree/{ID}.txt": (
            f"['ROOT', 'ROOT', '0.0']->['1', '{ID}', '0.0']\n"
            f"['1', '{ID}', '0.0']->['2', '71', '1.5']\n['2', '71', '1.5']->['3', '71', '9.25']\n"
        ).encode(),
    },
    "pheme": {
        f"{THREAD}source-tweets/1.json": tweet(1),
        f"{THREAD}reactions/2.json": tweet(2, 1),
        f"{THREAD}structure.json": b'{"1": {"2": []}}',
        f"{THREAD}annotation.json": b'{"is_rumour": "rumour", "misinformation": 0, "true": "1"}',
    },
    "fakenewsnet": {
        "News.txt": b"PolitiFact_Real_1\nPolitiFact_Fake_1\n",
        "User.txt": b"aa\nbb\n",
        "PolitiFactNewsUser.txt": b"1\t1\t1\n2\t2\t3\n",
    },
}
SHARDS = [
    *(b"", b"\0", b"\xff", b"\n", b"\t", b",", b'"', b"-", b"}", b"[" * 2000, b"null", b"nan"),
    *(
        b"1e999",
        b"9" * 30,
        b"9" * 5000,
        b"0001-01-01",
        b"9999",
        b"+23:59",
        b"\\ud800",
        "²٣".encode(),
    ),
]


def mutated(content, chance):
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(content) + 1)
        shard = chance.choice([*SHARDS, chance.randbytes(1), content[start : start + 20]])
        content = content[:start] + shard + content[start + chance.choice([0, 1, 1, 4, 10]) :]
    return content


def packed(kind, files):
    buffer = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    else:
        with tarfile.open(fileobj=buffer, mode=f"w:{kind}") as archive:
            for name, content in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def use(path):
    """Whatever a reader accepts must also be something that the pipeline takes."""
    dump = read_dump(path)
    for post in dump.posts:
        assert decode_post(encode(post)).id == post.id
    for _, label in dump.timed_labels():
        assert decode_label(encode(label)).id == label.id
    return [cascade.view() for cascade in dump.corpus().cascades.values()]


@pytest.mark.parametrize("name", DUMPS)
def test_a_dump_with_a_damaged_file(tmp_path, name):
    path, chance, files = tmp_path / "dump.tar", Random(0), DUMPS[name]
    path.write_bytes(packed("", files))
    assert all(use(path))
    for _ in range(ROUNDS):
        victim = chance.choice(list(files))
        path.write_bytes(packed("", files | {victim: mutated(files[victim], chance)}))
        with suppress(UserError):
            use(path)


@pytest.mark.parametrize("kind", ["zip", "", "gz", "bz2", "xz"])
def test_a_damaged_archive(tmp_path, kind):
    path, chance, whole = tmp_path / "dump", Random(0), packed(kind, DUMPS["jsonl"])
    path.write_bytes(whole)
    assert all(use(path))
    for _ in range(ROUNDS):
        path.write_bytes(mutated(whole[:2048], chance))
        with suppress(UserError):
            use(path)


def test_a_damaged_message_is_refused_or_passes_every_stage():
    chance, accepted = Random(0), 0
    for _ in range(20 * ROUNDS):
        with suppress(MessageError):
            post = decode_post(mutated(chance.choice([POST, REPLY]), chance))
            assert (
                to_post(to_node(post)).id
                == to_table(type(post), [Row(post, 0, 0)])["id"][0].as_py()
            )
            accepted += 1
        with suppress(MessageError):
            label = decode_label(mutated(LABEL, chance))
            assert len(to_table(type(label), [Row(label, 0, 0)])) == 1
    assert accepted


@pytest.mark.parametrize("kind", ["zip", "gz"])
def test_an_archive_writes_nothing_wherever_its_names_point(tmp_path, kind):
    (tmp_path / "inside").mkdir()
    escapes = {"../escaped": b"x", str(tmp_path / "absolute"): b"x"}
    (tmp_path / "inside" / "dump").write_bytes(packed(kind, DUMPS["jsonl"] | escapes))
    assert len(read_dump(tmp_path / "inside" / "dump").posts) == 2
    assert {path.name for path in tmp_path.rglob("*")} == {"inside", "dump"}


def test_a_bomb_in_a_header_or_behind_a_false_size_is_refused_before_it_expands(tmp_path):
    (tmp_path / "name.tgz").write_bytes(packed("gz", {"x" * (32 << 20): b""}))
    with zipfile.ZipFile(tmp_path / "size.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("posts.jsonl", bytes(32 << 20))
        archive.infolist()[0].file_size = 10
    tracemalloc.start()
    try:
        for name, cause in (("name.tgz", "header"), ("size.zip", "unpack it")):
            with pytest.raises(UserError, match=cause):
                read_dump(tmp_path / name)
        assert tracemalloc.get_traced_memory()[1] < 4 << 20
    finally:
        tracemalloc.stop()
