"""The console's parts, started and stopped together."""

import logging
from collections.abc import Sequence

from pipeline.console.api.routes import Api
from pipeline.console.feed import Feed
from pipeline.console.guard import check_exposure
from pipeline.console.health import HealthCheck
from pipeline.console.labeller import Labeller
from pipeline.console.site import make_site
from pipeline.console.view.keeper import open_keeper
from pipeline.kafka.cluster import Cluster, fetch_partitions_together
from pipeline.kafka.topology import STAGES, Stage
from pipeline.processes import choose_port
from pipeline.service.monitor import listening
from pipeline.settings import Settings
from pipeline.storage import open_storage
from pipeline.store import ModelStore
from topics.catalog import LABELS

log = logging.getLogger(__name__)

USUAL_PORT = 8464


def console_port(settings: Settings) -> int:
    """Fails if the console may not or cannot listen where the settings say."""
    check_exposure(settings)
    return choose_port(settings.console_port, USUAL_PORT, settings.console_host)


async def serve_console(
    cluster: Cluster, stages: Sequence[Stage] = STAGES, is_practice: bool = False
) -> None:
    """Runs until it is cancelled."""
    settings, store = cluster.settings, ModelStore(cluster.settings)
    host, port = settings.console_host, console_port(settings)
    fetch_partitions_together()
    with open_keeper(settings) as keeper:
        async with cluster.producer() as producer:
            labeller = Labeller(producer, cluster.name(LABELS), keeper)
            health = HealthCheck(cluster, store, stages)
            api = Api(keeper, labeller, store, health, is_practice, settings.classes == 4)
            async with listening(make_site(api, settings.console_password), host, port):
                log.info("The console is at http://%s:%d/ until you press Ctrl-C", host, port)
                await Feed(cluster, open_storage(settings) / "archive", keeper).run()
