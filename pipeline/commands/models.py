"""`models list`, `promote` and `rollback`."""

import json
import logging
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

from models.errors import ModelError
from pipeline.errors import UserError
from pipeline.retraining.night import read_night
from pipeline.settings import Settings
from pipeline.store import ModelStore

log = logging.getLogger(__name__)


def list_models(as_json: bool, settings: Settings) -> None:
    store = ModelStore(settings)
    current = store.current()
    entries = [_facts(version, current, store) for version in store.versions()]
    if as_json:
        print(json.dumps(entries, indent=2))
    elif not entries:
        log.info("There is no model in %s: run `rumorline train DUMP`", store.folder)
    else:
        headings = ("", Column("version", no_wrap=True), "trained on", "accuracy", "note")
        table = Table(*headings, box=box.SIMPLE_HEAD, show_edge=False)
        for entry in entries:
            table.add_row(
                "*" * entry["current"],
                entry["version"],
                ", ".join(entry["trained_on"]),
                "" if entry["accuracy"] is None else f"{entry['accuracy']:.1%}",
                entry["problem"] or entry["reason"],
            )
        Console(markup=False, highlight=False, emoji=False).print(table)


def promote(version: str, settings: Settings) -> None:
    store = ModelStore(settings)
    if version not in store.versions():
        raise UserError(f"there is no model {version!r}: see `rumorline models list`")
    store.promote(version)
    _announce(version)


def rollback(settings: Settings) -> None:
    _announce(ModelStore(settings).rollback())


def _announce(version: str) -> None:
    log.info("Model %s is now current", version)
    print(version)


def _facts(version: str, current: str | None, store: ModelStore) -> dict[str, Any]:
    facts: dict[str, Any] = {"version": version, "current": version == current}
    facts |= {"classes": [], "trained_on": []}
    facts |= dict.fromkeys(("problem", "passed", "reason", "accuracy"))
    try:
        card, _ = store.open(version)
        facts |= {"classes": card.classes, "trained_on": card.trained_on}
    except ModelError as error:
        facts["problem"] = str(error)
    if night := read_night(store, version):
        facts |= {
            "passed": night.promoted,
            "reason": night.reason,
            "accuracy": night.accuracy.value,
        }
    return facts
