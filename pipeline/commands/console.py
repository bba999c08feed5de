"""`console`: the analyst's page, for the pipeline that `serve` runs."""

from contextlib import suppress

from pipeline.console.server import console_port, serve_console
from pipeline.kafka.client import on_cluster, with_broker
from pipeline.settings import Settings


def console(settings: Settings) -> None:
    console_port(settings)  # Fail before waiting for a broker.
    settings = with_broker(settings)
    with suppress(KeyboardInterrupt):
        on_cluster(settings, serve_console)
