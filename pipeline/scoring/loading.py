"""Models for this machine, as its settings describe it."""

import logging

from models.detector import Detector
from models.host import Host, pick_device
from models.storage import load_detector
from models.text.encoder import TextEncoder
from pipeline.settings import Settings
from pipeline.starter import is_starter
from pipeline.store import ModelStore

log = logging.getLogger(__name__)


def host_for(settings: Settings) -> Host:
    return Host(settings.cache, pick_device(settings.device, settings.backend), settings.backend)


def load_version(version: str, settings: Settings, encoder: TextEncoder | None = None) -> Detector:
    if is_starter(version):
        log.warning("Using the starter model, whose verdicts are rough: `train` one on your labels")
    return load_detector(*ModelStore(settings).open(version), host_for(settings), encoder)
