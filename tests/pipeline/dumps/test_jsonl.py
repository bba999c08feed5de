import shutil
from datetime import timedelta

import pytest

from models.settings import ModelSettings
from pipeline.dumps import containers, read_dump
from pipeline.dumps.holdout import hold_out
from pipeline.dumps.sample import make_sample
from pipeline.errors import UserError

SOURCE = '{"id": 1, "kind": "source", "time": "2024-01-01"}\n'


def test_a_written_dump_reads_back(sample_folder):
    dump, sample = read_dump(sample_folder), make_sample()
    assert (dump.posts, dump.labels) == (sample.posts, sample.labels)


def test_bad_lines_are_named_and_blank_ones_passed_over(tmp_path):
    path = tmp_path / "export.jsonl"
    path.write_text(f"\ufeff\r\n{{\n{'x' * 500_000}\n\n{SOURCE}")
    dump = read_dump(path)
    assert len(dump.posts) == 1
    assert [reason[:28] for reason in dump.rejected] == [
        "export.jsonl:2: invalid JSON",
        "export.jsonl:3: the message ",
    ]


def test_the_latest_label_stands_and_an_untimed_one_follows_its_source(tmp_path):
    (tmp_path / "posts.jsonl").write_text(SOURCE)
    (tmp_path / "labels.jsonl").write_text(
        '{"id": 1, "label": "false", "time": "2024-01-03"}\n{"id": 1, "label": "true"}\n'
    )
    dump = read_dump(tmp_path)
    assert dump.latest_labels == {"1": "false"}
    assert dump.timed_labels(timedelta(hours=2))[0][0] == dump.posts[0].time + timedelta(hours=2)


def test_what_is_not_one_dump_gets_a_clear_message(tmp_path):
    def refusal(path):
        with pytest.raises(UserError) as caught:
            read_dump(path)
        return str(caught.value)

    assert "does not exist" in refusal(tmp_path / "missing")
    assert "is not a dump" in refusal(tmp_path)
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "posts.jsonl").write_text("{}")
    assert "several dumps" in refusal(tmp_path)
    assert "no usable post: posts.jsonl:1" in refusal(tmp_path / "a")


@pytest.mark.parametrize("kind", ["zip", "xztar"])
def test_an_oversized_or_cut_archive_is_refused(tmp_path, sample_folder, monkeypatch, kind):
    archive = tmp_path / shutil.make_archive(tmp_path / "dump", kind, sample_folder)
    with monkeypatch.context() as patch:
        patch.setattr(containers, "MAX_ARCHIVE_BYTES", 1000)
        with pytest.raises(UserError, match="unpack it"):
            read_dump(archive)
    archive.write_bytes(archive.read_bytes()[:20_000])
    with pytest.raises(UserError, match="damaged archive"):
        read_dump(archive)


def test_without_given_events_the_holdout_keeps_inferred_ones_apart(encoder):
    dump = make_sample()
    true_events, dump.events = dump.events, {}
    holdout = hold_out(dump, encoder, ModelSettings())
    assert holdout.history | holdout.streamed == dump.cascades.keys()
    assert 0.15 < len(holdout.streamed) / len(dump.cascades) < 0.35
    sides = [{true_events[root] for root in side} for side in (holdout.history, holdout.streamed)]
    assert not set.intersection(*sides)
