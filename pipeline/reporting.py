"""Progress and errors, on standard error."""

import logging

from models.errors import ModelError
from pipeline.errors import UserError

EXPECTED_ERRORS = (UserError, ModelError)
"""These get one line. Anything else is a bug, and gets a traceback."""


def start_logging(role: str = "") -> None:
    speaker = f"[{role}] " if role else ""
    logging.basicConfig(format=f"%(asctime)s {speaker}%(message)s", datefmt="%H:%M:%S")
    for package in ("pipeline", "models"):
        logging.getLogger(package).setLevel(logging.INFO)
    # These warn of every rebalance and every retry. What they cannot put right, they raise.
    for library in ("aiokafka", "faust", "mode"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
