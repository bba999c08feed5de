import csv
import io
import random
import tempfile
import zipfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from pipeline.dumps import read_dump
from pipeline.errors import UserError
from tests.pipeline.dumps.test_hostile import mutated
from topics.messages import Label, Post

ID, NOON = "1785640000123456789", datetime(2024, 5, 17, 12, tzinfo=UTC)
HEADER = ["id", "kind", "time", "parent", "author", "text"]
ROWS = [
    [ID, "source", "2024-05-17T12:00:00Z", None, "007", 'An owl, "they" say;\nin Málaga'],
    ["2", "reply", "2024-05-17T12:00:00Z", ID, None, "Is it?"],
]
POSTS = [
    Post(ID, "source", NOON, author="007", text=ROWS[0][-1]),
    Post("2", "reply", NOON, parent=ID, text="Is it?"),
]


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def read(folder, text, labels=None):
    (folder / "posts.csv").write_text(text, "utf-8")
    if labels:
        (folder / "labels.csv").write_text(labels)
    return read_dump(folder)


def save_workbook(path, **sheets):
    book = Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def sources(*ids):
    return as_csv([HEADER, *([name, "source", "2024-05-17"] for name in ids)])


CLEAN = as_csv([HEADER, *ROWS])
SAVED = {
    "clean": CLEAN,
    "semicolons": "sep=;\n" + as_csv([HEADER, *ROWS], delimiter=";"),
    "tabs": as_csv([HEADER, *ROWS], delimiter="\t", quoting=csv.QUOTE_ALL),
    "title": '\ufeff"Owls, May\n\n' + CLEAN,
    "empty rows": CLEAN + "\n,,,,,\n   \n",
    "old line ends": as_csv([HEADER, *ROWS], lineterminator="\r").replace('"An', ' "An'),
    "letter case": CLEAN.replace("id,kind", " ID ,Kind").replace("reply", "REPLY"),
    "more columns": as_csv([["note", *HEADER, ""], *(["x", *row, ""] for row in ROWS)]),
    "dates": CLEAN.replace("2024-05-17T12:00:00Z", "17/05/2024 12:00"),
    "from R or pandas": CLEAN.replace(",,", ",NA,").replace("\n2,", "\n2.0,"),
    "joined files": as_csv([HEADER, ROWS[0], HEADER, ROWS[1]]),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_as_people_save_it(tmp_path, way):
    dump = read(tmp_path, SAVED[way])
    assert (dump.posts, dump.rejected) == (POSTS, [])


def test_a_workbook_with_typed_cells_and_a_sheet_of_labels(tmp_path):
    posts = [["Owls"], [], HEADER, ROWS[0], [2, "reply", NOON.replace(tzinfo=None), *ROWS[1][3:]]]
    labels = [["id", "label"], [ID, False], [2, True]]
    dump = read_dump(save_workbook(tmp_path / "owls.xlsx", may=posts, Labels=labels))
    assert (dump.posts, dump.rejected) == (POSTS, [])
    assert dump.labels == [Label(ID, "false"), Label("2", "true")]


def test_parquet_with_integer_ids_and_fine_times(tmp_path):
    columns = dict(zip(HEADER, zip(*ROWS, strict=True), strict=True))
    times = pa.array([int(NOON.timestamp()) * 10**9 + 1] * 2, pa.timestamp("ns", "Asia/Tokyo"))
    typed = {"id": [int(ID), 2], "time": times, "live": [None, False], "other": [[1], [2]]}
    pq.write_table(pa.table(columns | typed), tmp_path / "posts.parquet")
    pq.write_table(pa.table({"ID": [float(ID)], "label": [True]}), tmp_path / "labels.parquet")
    dump = read_dump(tmp_path)
    assert (dump.posts, dump.labels) == (POSTS, [])
    assert dump.rejected[0].startswith("labels.parquet:1: `id` '1.78564")


@pytest.mark.parametrize(
    "rounded",
    ["1.78564E+18", "1,79E+18", "1E+18", f"{ID}.0", "1785640000123450000", "1,785,640,000", "#N/A"],
)
def test_an_id_that_a_spreadsheet_changed_is_refused_with_the_cause(tmp_path, rounded):
    dump = read(tmp_path, sources(ID, rounded, "5e12"))
    assert [post.id for post in dump.posts] == [ID, "5e12"]
    (rejection,) = dump.rejected
    assert rejection.startswith(f"posts.csv:3: `id` '{rounded}'")
    assert "spreadsheet" in rejection


@pytest.mark.parametrize("cell", [int(ID), 1.5, NOON.date()])
def test_a_workbooks_cell_that_cannot_hold_an_id_is_refused(tmp_path, cell):
    path = save_workbook(tmp_path / "posts.xlsx", may=[HEADER, [cell, "source", "2024-05-17"]])
    with pytest.raises(UserError, match=r"posts.xlsx\[may\]:2: `id` .* a spreadsheet has"):
        read_dump(path)


@pytest.mark.parametrize("digits", [16, 17, 18, 19])
def test_zeros_by_chance_are_kept_and_a_rounded_table_is_not(tmp_path, digits):
    chance = random.Random(0)
    ids = [str(chance.randrange(10 ** (digits - 1), 10**digits)) for _ in range(1000)]
    rounded = [name[:15].ljust(digits, "0") for name in ids]
    assert len(read(tmp_path, sources(*ids, rounded[0])).posts) == 1001
    with pytest.raises(UserError, match="digits past the 15th"):
        read(tmp_path, sources(*rounded))


def test_each_bad_row_is_named_by_its_line_and_takes_no_other_with_it(tmp_path):
    rows = [
        '3,source,2024-05-17,,,"never closed',
        "4,source,2024-05-17",
        "5,source,01/02/2024",
        "6,source,45429.5",
        "7,source,2024-05-17,,,one, two",
        f"8,source,2024-05-17,,,{'x' * (1 << 20)}",
        '9,source,2024-05-17,,,"closed"',
    ]
    dump = read(tmp_path, CLEAN + "\n".join(rows))
    assert [post.id for post in dump.posts] == [ID, "2", "4", "9"]
    in_order = sorted(dump.rejected, key=lambda rejection: int(rejection.split(":")[1]))
    causes = {5: "quotation", 7: "ambiguous", 8: "number for a day", 9: "more cells", 10: "limit"}
    for rejection, (line, cause) in zip(in_order, causes.items(), strict=True):
        assert rejection.startswith(f"posts.csv:{line}: ")
        assert cause in rejection


@pytest.mark.parametrize(
    ("others", "days"),
    [
        (["17.05.2024"], ["05-03", "05-17"]),
        (["5/17/2024 1:30 PM"], ["03-05", "05-17"]),
        (["17/05/2024", "05/18/2024"], ["05-17", "05-18"]),
    ],
)
def test_a_column_settles_the_order_of_day_and_month_only_if_it_agrees(tmp_path, others, days):
    rows = ([number, "source", time] for number, time in enumerate(["3/5/2024 9:00", *others]))
    dump = read(tmp_path, as_csv([HEADER, *rows]))
    assert [f"{post.time:%m-%d}" for post in dump.posts] == days
    assert len(dump.rejected) == len(others) - 1


def test_plain_tsv_keeps_a_texts_own_quotation_marks(tmp_path):
    dump = read(tmp_path, 'id\tkind\ttime\ttext\n1\tsource\t2024-05-17\t"Owls" are back\n')
    assert dump.posts[0].text == '"Owls" are back'


def test_an_empty_label_retracts_only_with_a_time(tmp_path):
    labels = "id,label,time\n1,TRUE,\n1,,\n2,false,\n2,,2025-01-01\n3,true,\n3,null,\n"
    dump = read(tmp_path, sources(1, 2, 3), labels)
    assert (dump.latest_labels, dump.repairs) == ({"1": "true"}, {"rows_without_label": 1})


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("posts.csv", b"id,text\n1,x\n", "no header row with the columns id, kind, time"),
        ("posts.csv", b"id,kind,time,ID\n", "two columns are named `id`"),
        ("posts.csv", b"id,kind,time,Body\n", "no column is named `text`.*`body`"),
        ("posts.csv", CLEAN.encode("cp1252"), "not UTF-8"),
        ("notes.txt", b"Owls", "not a dump: it is not JSON"),
        ("posts.xls", b"\xd0\xcf", "save it as xlsx or CSV"),
        ("posts.xlsx", b"\xd0\xcf", "cannot be read as xlsx"),
        ("posts.parquet", b"PAR1", "cannot be read as Parquet"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=cause):
        read_dump(tmp_path)


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        (b" " * (16 << 20), "100 times its size"),
        (b'<!DOCTYPE x [<!ENTITY a "aa">]><x>&a;</x>', "EntitiesForbidden"),
    ],
    ids=["zip", "xml"],
)
def test_a_bomb_in_a_workbook_is_refused(tmp_path, xml, cause):
    sound = zipfile.ZipFile(save_workbook(io.BytesIO()))
    with zipfile.ZipFile(tmp_path / "posts.xlsx", "w", zipfile.ZIP_DEFLATED) as bomb:
        for name in sound.namelist():
            bomb.writestr(name, xml if "sheet1" in name else sound.read(name))
    with pytest.raises(UserError, match=cause):
        read_dump(tmp_path / "posts.xlsx")


def test_a_damaged_table_gives_posts_or_a_clear_error(tmp_path):
    parquet = io.BytesIO()
    pq.write_table(pa.table(list(zip(*ROWS, strict=True)), names=HEADER), parquet)
    chance, readable = random.Random(0), 0
    for content in [CLEAN.encode(), parquet.getvalue()] * 100:
        (tmp_path / "table").write_bytes(mutated(content, chance))
        with suppress(UserError):
            readable += bool(read_dump(tmp_path / "table").posts)
    assert readable


texts = st.text('ab ,;\t|"\n\\é', min_size=1).filter(lambda text: text == text.strip())


@given(st.lists(texts, min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_any_texts_survive_any_separator(drawn, separator):
    rows = [[number, "source", "2024-05-17", "", "", text] for number, text in enumerate(drawn)]
    with tempfile.TemporaryDirectory() as folder:
        dump = read(Path(folder), as_csv([HEADER, *rows], delimiter=separator))
    assert [post.text for post in dump.posts] == drawn
