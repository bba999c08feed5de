"""Rebuilds the starter models: `python -m pipeline.starter.build PHEME TWITTER15 TWITTER16`."""

import sys
from dataclasses import replace
from pathlib import Path

from models.card import ModelCard
from models.detector import digests
from models.settings import EncoderSettings, ModelSettings
from models.storage import files_of
from models.text.encoder import TextEncoder
from models.training import train_detector
from pipeline import starter
from pipeline.reporting import start_logging
from pipeline.scoring.loading import host_for
from pipeline.settings import Settings, load_settings
from pipeline.starter.pool import pool


def build(*dumps: Path) -> None:
    corpus, _ = pool(*dumps)
    host = host_for(Settings(cache=load_settings().cache, device="cpu"))
    for name, version in starter.BY_ENCODER.items():
        settings = ModelSettings(EncoderSettings(name), may_be_confident=False)
        encoder = TextEncoder(settings.encoder, host.cache, host.device)
        # Only the retraining gate needs to know which posts a model has studied.
        detector = replace(train_detector(corpus, settings, encoder, host), studied=digests([]))
        card = ModelCard(version, detector.classes, settings, ["PHEME", "Twitter15", "Twitter16"])
        (starter.FOLDER / version).mkdir(exist_ok=True)
        for file, content in files_of(detector, card).items():
            (starter.FOLDER / version / file).write_bytes(content)


if __name__ == "__main__":
    start_logging()
    build(*map(Path, sys.argv[1:]))
