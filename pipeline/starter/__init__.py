"""The models that are served until the user has one. Each is a folder here, as in the store."""

from pathlib import Path

from models.settings import DEFAULT_ENCODER, MULTILINGUAL_ENCODER

FOLDER = Path(__file__).parent
# Scorers know a model by its version alone, so new weights need a new number.
STARTER = "starter-1"
BY_ENCODER = {DEFAULT_ENCODER: STARTER, MULTILINGUAL_ENCODER: "starter-multilingual-1"}


def is_starter(version: str | None) -> bool:
    return version in BY_ENCODER.values()
