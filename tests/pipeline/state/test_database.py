import random
import shutil
from pathlib import Path
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from models.tables import Links
from pipeline.state.database import Database
from pipeline.state.folder import scratch_folder

keys = st.sampled_from(["a", "a\0b", "B", "é", "1", "01", "'; --"])
actions = st.sampled_from(["set", "set", "pop", "spill", "read"])


@given(st.lists(st.tuples(actions, st.sampled_from(["", "g"]), keys, keys), max_size=60))
def test_tables_behave_as_dictionaries_whenever_they_spill(steps):
    database, expected = Database(Path(":memory:")), {"": {}, "g": {}}
    links, expected_links = database.links("pairs"), Links()
    with patch("pipeline.state.database.CACHED_GROUP", 3):
        for action, group, key, value in steps:
            rows = database.rows("things", str, group)
            if action == "set":
                rows[key] = expected[group][key] = value
                links.add(key, value)
                expected_links.add(key, value)
            elif action == "pop":
                assert rows.pop(key, None) == expected[group].pop(key, None)
                links.discard(key, value)
                expected_links.discard(key, value)
            elif action == "read":
                assert dict(rows.items()) == expected[group]
                assert links.of(key, 2) == expected_links.of(key, 2)
            assert (rows.get(value), len(rows)) == (
                expected[group].get(value),
                len(expected[group]),
            )
            if action == "spill":
                database.spill()
                assert database.held == 0


def test_a_frozen_file_keeps_its_state_while_the_database_moves_on(tmp_path):
    database = Database(tmp_path / "live.sqlite")
    rows = database.rows("things", str)
    rows["before"] = "freezing"
    database.freeze()
    rows.update((str(number), "x" * 500) for number in range(40_000))
    database.spill()
    shutil.copy(database.path, tmp_path / "copy.sqlite")
    database.thaw()
    assert dict(Database(tmp_path / "copy.sqlite").rows("things", str)) == {"before": "freezing"}
    assert sum(1 for _ in rows) == 40_001
    assert not list(tmp_path.glob("live*-wal"))


def test_a_vacuum_leaves_no_byte_of_a_deleted_row(tmp_path):
    database, numbers = (
        Database(tmp_path / "live.sqlite"),
        random.Random(0).sample(range(9999), 5000),
    )
    rows = database.rows("things", str)
    for number in numbers:
        rows[str(number)] = ("secret" if number % 3 else "public") * (number % 40 + 1)
        if number % 50 == 0:
            database.spill()
    for number in numbers:
        if number % 3:
            del rows[str(number)]
    database.vacuum()
    assert [b"secret" in file.read_bytes() for file in tmp_path.iterdir()] == [False]
    assert rows[str(next(number for number in numbers if number % 3 == 0))].startswith("public")


def test_a_dead_workers_folder_is_removed_and_a_live_ones_is_not(tmp_path):
    (tmp_path / "worker-dead").mkdir()
    (tmp_path / "worker-dead" / "lock").touch()
    with scratch_folder(tmp_path) as first, scratch_folder(tmp_path) as second:
        assert set(tmp_path.glob("worker-*")) == {first, second}
    assert not list(tmp_path.glob("worker-*"))
