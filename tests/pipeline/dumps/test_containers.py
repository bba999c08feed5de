"""Compressed files, standard input, JSON documents, and which of a folder's files are read."""

import bz2
import gzip
import io
import json
import lzma
import sys
from compression import zstd
from pathlib import Path, PurePosixPath
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.dumps import objects, read_dump
from pipeline.dumps.files import MAX_RECORD_BYTES, Files
from pipeline.errors import UserError
from tests.pipeline.dumps.test_hostile import DUMPS, POST, packed
from tests.pipeline.dumps.test_sheets import CLEAN, HEADER, POSTS, ROWS, save_workbook
from topics.codec import encode

COMPRESSORS = {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstd}


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_compressed_file_is_read_and_a_cut_one_is_named(tmp_path, suffix):
    compress = COMPRESSORS[suffix].compress
    (tmp_path / f"Posts.csv.{suffix}").write_bytes(compress(CLEAN.encode()))
    (labels := tmp_path / f"labels.jsonl.{suffix}").write_bytes(compress(b'{"id":2,"label":true}'))
    dump = read_dump(tmp_path)
    assert (dump.posts, dump.latest_labels) == (POSTS, {"2": "true"})
    labels.write_bytes(labels.read_bytes()[:-5])
    with pytest.raises(UserError, match=f"labels.jsonl.{suffix} is a damaged"):
        read_dump(tmp_path)


PIPED = {
    "jsonl": lambda: b"\n".join(map(encode, POSTS)),
    "array": lambda: encode(POSTS),
    "csv": CLEAN.encode,
    "csv.gz": lambda: gzip.compress(CLEAN.encode()),
    "xlsx": lambda: save_workbook(io.BytesIO(), may=[HEADER, *ROWS]).getvalue(),
    "zip": lambda: packed("zip", {"posts.xlsx": PIPED["xlsx"]()}),
    "tar.zst": lambda: zstd.compress(packed("", {"posts.csv.gz": PIPED["csv.gz"]()})),
}


@pytest.mark.parametrize("kind", PIPED)
def test_standard_input_takes_any_format(monkeypatch, kind):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(PIPED[kind]())))
    assert read_dump(Path("-")).posts == POSTS


def test_files_beside_a_users_own_posts_are_named_and_not_read(tmp_path, caplog):
    for name, content in (
        DUMPS["jsonl"] | {"posts.csv": CLEAN.encode(), "labels.csv": b"?"}
    ).items():
        (tmp_path / name).write_bytes(content)
    dump = read_dump(tmp_path)
    assert ([post.id for post in dump.posts], dump.rejected) == (["s", "2"], [])
    assert "labels.csv, posts.csv" in caplog.text


def test_a_line_past_the_limit_is_rejected_and_the_next_is_read(tmp_path):
    content = b'{"text": "' + b"x" * MAX_RECORD_BYTES + b'"}\n' + POST
    (tmp_path / "posts.jsonl").write_bytes(content)
    dump = read_dump(tmp_path)
    assert len(dump.posts) == 1
    assert dump.rejected == ["posts.jsonl:1: the line is over the limit of 32 MiB"]


def split(text):
    path, rejected = PurePosixPath("a.json"), []
    files = Files({path: lambda: io.BytesIO(text.encode())})
    with patch.object(objects, "_READ_AHEAD", 3):
        found = [(line, json.loads(raw)) for line, raw in objects.objects(files, path, rejected)]
    return found, rejected


records = st.dictionaries(
    st.just("k"), st.text('[]{},"\\\n é') | st.lists(st.integers()), min_size=1
)


@given(st.lists(records, min_size=1, max_size=5), st.sampled_from([None, 0, 2]))
def test_an_array_gives_its_objects_and_their_lines_however_it_is_read(drawn, indent):
    text = json.dumps(drawn, indent=indent)
    starts = [number for number, line in enumerate(text.split("\n"), 1) if line.strip() == "{"]
    assert split(text) == (list(zip(starts or [1] * len(drawn), drawn, strict=True)), [])


@pytest.mark.parametrize(
    ("ending", "cause"),
    [("", "ends before its array"), ('{"k":', "rest of the file"), ('{"k":' * 10**6, "too deep")],
    ids=["cut between", "cut within", "deep"],
)
def test_a_broken_document_keeps_the_objects_before_the_break(ending, cause):
    found, (rejection,) = split('[{"k": 1},\n' + ending)
    assert found == [(1, {"k": 1})]
    assert rejection.startswith("a.json:2: ")
    assert cause in rejection
