"""`data list` and `data get`."""

import logging
from pathlib import Path

from pipeline.corpora.catalog import CORPORA
from pipeline.corpora.download import fetch
from pipeline.errors import UserError
from pipeline.settings import Settings

log = logging.getLogger(__name__)


def list_corpora() -> None:
    for name, corpus in CORPORA.items():
        print(f"{name:<12}{corpus.about}\n{'':<12}{corpus.credit}")


def get(name: str, out: Path | None, mirror: str | None, settings: Settings) -> None:
    if not (corpus := CORPORA.get(name.lower())):
        raise UserError(f"there is no corpus {name!r}: choose from {', '.join(CORPORA)}")
    dump = fetch(corpus, (out or settings.cache / "data") / name.lower(), mirror)
    log.info("Its authors' terms apply. Please credit %s", corpus.credit)
    print(dump)
