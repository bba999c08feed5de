"""Kafka's jars, resolved from Maven Central on first use."""

import logging
import tempfile
from pathlib import Path

from filelock import FileLock

from pipeline.errors import UserError

log = logging.getLogger(__name__)

KAFKA_VERSION = "4.3.1"
ARTIFACTS = (f"org.apache.kafka:kafka_2.13:{KAFKA_VERSION}", "org.slf4j:slf4j-simple:1.7.36")


def kafka_jars(cache: Path) -> Path:
    """A folder with every jar that the broker needs. It appears whole or not at all."""
    folder = cache / f"kafka-{KAFKA_VERSION}"
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / "kafka.lock"):
        if not folder.exists():
            log.info("Downloading Apache Kafka %s (first use only)", KAFKA_VERSION)
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                _download(Path(scratch)).rename(folder)
    return folder


def _download(scratch: Path) -> Path:
    from jgo.maven import MavenContext
    from jgo.parse import Coordinate

    maven = MavenContext(repo_cache=scratch / "repository", timeout=120)
    jars = scratch / "jars"
    jars.mkdir()
    try:
        wanted = [maven.create_dependency(Coordinate.parse(name)) for name in ARTIFACTS]
        direct, transitive = maven.resolver.resolve(wanted)
        for dependency in direct + transitive:
            jar = dependency.artifact.resolve()
            jar.rename(jars / jar.name)
    except (OSError, RuntimeError, ValueError) as error:
        raise UserError(
            f"cannot download Kafka from Maven Central ({error}); "
            "try again, or set RUMORLINE_BROKER to a broker of your own"
        ) from error
    return jars
