import json
import subprocess
import sys

import pytest

from pipeline.errors import UserError
from pipeline.settings import load_settings
from tests.commands import by_id


def test_help_imports_no_heavy_library():
    script = "import sys; from pipeline.cli import main; sys.argv = ['rumorline', '--help']; main()"
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", script],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "verdicts" in result.stdout
    assert "typer" in imported
    assert not imported & {"torch", "numpy", "faust", "aiokafka"}


def test_flags_beat_variables_and_variables_beat_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rumorline.toml").write_text('partitions = 2\nseed = 2\nbroker = "file:1"')
    monkeypatch.setenv("RUMORLINE_SEED", "3")
    monkeypatch.setenv("RUMORLINE_BROKER", "variable:1")
    settings = load_settings(broker="flag:1", encoder=None)
    assert (settings.partitions, settings.seed, settings.broker) == (2, 3, "flag:1")
    assert settings.metrics_host == "127.0.0.1"


@pytest.mark.parametrize(
    ("text", "cause"),
    [("partitons = 2", "partitons"), ("partitions = 0", "partitions"), ("=", "TOML")],
)
def test_a_bad_setting_is_named(tmp_path, monkeypatch, text, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rumorline.toml").write_text(text)
    with pytest.raises(UserError, match=cause):
        load_settings()


def test_inspect_counts_the_sample(rumorline):
    rumorline.run("sample", "dump")
    lines = {
        name: (rumorline.home / "dump" / f"{name}.jsonl").read_text().count("\n")
        for name in ("posts", "labels")
    }
    report = json.loads(rumorline.run("inspect", "dump", "--json").stdout)
    assert report["posts"] == lines["posts"]
    assert report["cascades"] == sum(report["labels"].values()) == lines["labels"]
    assert (report["repairs"], report["rejected"]) == ({}, 0)
    assert f"{lines['posts']:,}" in rumorline.run("inspect", "dump").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["score", "."], "run `rumorline train DUMP`"),
        (["score", ".", "--out", "no/such/file"], "cannot write"),
        (["inspect", "missing"], "does not exist"),
        (["serve", "--only", "scorer,judge"], "unknown role 'judge'"),
        (["replay", ".", "--label-delay", "soon"], "a number and a unit"),
    ],
)
def test_a_mistake_fails_with_its_cause(rumorline, arguments, cause):
    assert cause in rumorline.run(*arguments, fails=True).stderr


def test_score_without_labels_knows_no_sharer(rumorline, trained_home, sample_folder):
    rumorline.copy_models(trained_home)
    verdicts = by_id(rumorline.run("score", sample_folder, "--no-labels").stdout).values()
    assert {verdict["opinion"]["uncertainty"] for verdict in verdicts} == {1}
