"""What the commands that train again and again work with."""

from pathlib import Path

from models.evaluation.task import Bench
from models.text.encoder import TextEncoder
from pipeline.scoring.loading import host_for
from pipeline.settings import Settings


def bench_for(settings: Settings, saved: Path | None = None) -> Bench:
    """Its encoder keeps vectors on disk: in `saved`, or else with those of other dumps."""
    host, wanted = host_for(settings), settings.for_training()
    saved = saved or host.cache / "vectors" / "dumps"
    return Bench(wanted, TextEncoder(wanted.encoder, host.cache, host.device, saved), host)
