"""Rebuilds the starter models: `python -m pipeline.starter.build PHEME`."""

import sys
from dataclasses import replace
from pathlib import Path

from models.card import ModelCard
from models.corpus import Corpus
from models.detector import digests
from models.settings import EncoderSettings, ModelSettings
from models.storage import files_of
from models.text.encoder import TextEncoder
from models.training import train_detector
from pipeline import starter
from pipeline.dumps import read_dump
from pipeline.reporting import start_logging
from pipeline.scoring.loading import host_for
from pipeline.settings import Settings, load_settings

# PHEME's last two events, so that the weights that are shipped can be tested.
HELD_OUT = ("putinmissing", "germanwings-crash")


def split(pheme: Corpus) -> tuple[Corpus, Corpus]:
    """The part to train on, and the part to test on."""
    test = {root for root, event in pheme.given_events.items() if event in HELD_OUT}
    return pheme.only(pheme.truth.keys() - test), pheme.only(test)


def build(pheme: Path) -> None:
    corpus, _ = split(read_dump(pheme).corpus())
    host = host_for(Settings(cache=load_settings().cache, device="cpu"))
    for name, version in starter.BY_ENCODER.items():
        settings = ModelSettings(EncoderSettings(name), may_be_confident=False)
        encoder = TextEncoder(settings.encoder, host.cache, host.device)
        # Only the retraining gate needs to know which posts a model has studied.
        detector = replace(train_detector(corpus, settings, encoder, host), studied=digests([]))
        card = ModelCard(version, detector.classes, settings, ["PHEME"])
        (starter.FOLDER / version).mkdir(exist_ok=True)
        for file, content in files_of(detector, card).items():
            (starter.FOLDER / version / file).write_bytes(content)


if __name__ == "__main__":
    start_logging()
    build(Path(sys.argv[1]))
