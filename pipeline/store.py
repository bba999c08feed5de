"""The model store: a folder for each version, and a file that says which one is current."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime

from models.card import CARD, WEIGHTS, ModelCard, check_weights, decode_card
from models.errors import ModelError
from pipeline import starter
from pipeline.errors import UserError
from pipeline.settings import Settings
from pipeline.storage import open_storage

POINTER = "current"
REMEMBERED_PROMOTIONS = 100


class ModelStore:
    """A version never changes, and the pointer is replaced in one write. So nothing is locked."""

    def __init__(self, settings: Settings) -> None:
        self.folder = open_storage(settings) / "models"
        self._intact: set[str] = set()
        wanted = starter.BY_ENCODER.get(settings.encoder, starter.STARTER)
        self._starters = [wanted] if settings.starter else []

    def history(self) -> list[str]:
        """The current version, then those that were current before it."""
        with suppress(FileNotFoundError):
            return self.folder.read(POINTER).decode(errors="replace").split()
        return []

    def current(self) -> str | None:
        return next(iter(self.history()), None)

    def servable(self) -> list[str]:
        """The history or, until there is one, the starter model. That is never current."""
        return self.history() or self._starters

    def served(self) -> str:
        if not (versions := self.servable()):
            raise UserError(f"there is no model in {self.folder}: run `rumorline train DUMP`")
        return versions[0]

    def versions(self) -> list[str]:
        """Oldest first. A folder without a card is what a killed run left."""
        return [name for name in self.folder.names() if CARD in (self.folder / name).names()]

    def card(self, version: str) -> ModelCard:
        return decode_card(self._read(version, CARD), version)

    def open(self, version: str) -> tuple[ModelCard, bytes]:
        """The card, and the weights that it vouches for."""
        card, weights = self.card(version), self._read(version, WEIGHTS)
        check_weights(card, weights)
        return card, weights

    def is_intact(self, version: str) -> bool:
        if version not in self._intact:
            with suppress(ModelError):
                self.open(version)
                self._intact.add(version)
        return version in self._intact

    def is_superseded(self, version: str) -> bool:
        """Whether this version is in the store, and scorers will take another in its place."""
        for newer in self.servable():
            if newer == version:
                return False
            if self.is_intact(newer):
                return self.is_intact(version)
        return False

    def add(self, version: str, files: Mapping[str, bytes]) -> None:
        """The card is written last, so a model is in the store whole or not at all."""
        for name in sorted(files, key=lambda name: name == CARD):
            (self.folder / version).write(name, files[name])

    def promote(self, version: str) -> None:
        self.open(version)
        self._point_to([version, *(older for older in self.history() if older != version)])

    def rollback(self) -> str:
        """Go back to the last intact model that was current before this one."""
        earlier = self.history()[1:]
        for position, version in enumerate(earlier):
            if self.is_intact(version):
                self._point_to(earlier[position:])
                return version
        raise UserError("there is no earlier model to roll back to: see `rumorline models list`")

    def _point_to(self, history: list[str]) -> None:
        lines = (f"{version}\n" for version in history[:REMEMBERED_PROMOTIONS])
        self.folder.write(POINTER, "".join(lines).encode())

    def _read(self, version: str, name: str) -> bytes:
        if starter.is_starter(version):
            return (starter.FOLDER / version / name).read_bytes()
        try:
            return (self.folder / version).read(name)
        except FileNotFoundError:
            raise ModelError(f"model {version} is damaged: it has no {name}") from None


def new_version() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
