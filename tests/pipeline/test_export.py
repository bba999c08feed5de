import csv
import json
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pipeline.commands.io import check_writable, output, write_verdicts
from pipeline.dumps import read_dump
from pipeline.errors import UserError
from topics.messages import Evidence, Opinion, Verdict


def verdict(name):
    shares, time = {"non-rumor": 0.25, "rumor": 0.75}, datetime(2024, 5, 17, tzinfo=UTC)
    crowd = Opinion(0.1, 0.2, 0.7), 3, name, Evidence(2, 1, {})
    return Verdict(name, "rumor", shares, True, shares, *crowd, "v1", 4, time)


def export(path, *batches):
    with output(path) as file:
        for names in batches:
            write_verdicts(map(verdict, names), file)
    return path


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_csv_has_one_header_however_many_batches_come(tmp_path):
    first, second = rows(export(tmp_path / "out.CSV", [], ["a"], ["12"]))
    assert (first["id"], second["id"], first["confident"]) == ("a", "12", "true")
    assert (first["probability"], first["p_non-rumor"], first["p_true"]) == (
        "0.750000",
        "0.250000",
        "",
    )
    assert (first["posts"], first["distrust"], first["revision"]) == ("3", "0.200000", "4")


def test_any_other_name_gets_json_lines_but_a_workbooks_is_refused(tmp_path):
    assert json.loads(export(tmp_path / "out.txt", ["=1"]).read_text())["id"] == "=1"
    with pytest.raises(UserError, match=r"\.csv"):
        check_writable(tmp_path / "out.xlsx")


@pytest.mark.parametrize(
    "name",
    ["=1+1", "+1", "-1", "@A1", "\t=1", "\r=1", "007", "1e5", "MAR1", "TRUE", "123456789012"],
)
def test_what_a_spreadsheet_would_run_or_change_is_marked_as_text(tmp_path, name):
    (row,) = rows(export(tmp_path / "out.csv", [name]))
    assert row["id"] == row["event"] == f"'{name}"


@given(st.text("019'\"=,;.Ee+ a\té", min_size=1, max_size=20))
@example("1785640000123450000")
@example("None")
def test_exported_ids_read_back_as_labels(name):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "posts.csv").write_text("id,kind,time\n1,source,2024-05-17\n")
        export(Path(folder, "labels.csv"), [name])
        dump = read_dump(Path(folder))
    assert (dump.latest_labels, dump.events) == ({name: "rumor"}, {name: name})
