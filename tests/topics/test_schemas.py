import json
from pathlib import Path

from jsonschema import Draft202012Validator

from topics.schemas import write_schemas

PUBLISHED = Path(__file__).parents[2] / "docs" / "schemas"


def test_the_published_schemas_are_those_of_the_message_types(tmp_path):
    write_schemas(tmp_path)
    generated = {file.name: file.read_text() for file in tmp_path.iterdir()}
    assert {file.name: file.read_text() for file in PUBLISHED.iterdir()} == generated, (
        "run `make schemas`"
    )


def test_the_post_schema_allows_integer_ids_and_epoch_times_but_no_unknown_kind():
    validator = Draft202012Validator(json.loads((PUBLISHED / "posts.json").read_text()))
    assert validator.is_valid({"id": 1, "kind": "reply", "time": 0, "parent": 2, "extra": 3})
    assert not validator.is_valid({"id": "1", "kind": "like", "time": 0})
