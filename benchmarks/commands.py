"""Each command once on one dump, as a user runs it, from an empty home with cached downloads."""

import logging
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from benchmarks.rig import RUMORLINE, environment, started
from benchmarks.stream import ALL_ROLES
from benchmarks.usage import metered
from pipeline.broker.local import local_broker
from pipeline.errors import UserError
from pipeline.processes import choose_port
from pipeline.settings import Settings, load_settings

log = logging.getLogger(__name__)


class Stopwatch:
    def __init__(self, home: Path) -> None:
        self.settings = Settings(home=home, cache=load_settings().cache)
        self.figures: dict[str, str] = {}

    def run(self, name: str, *arguments: object) -> None:
        command, variables = [RUMORLINE, *map(str, arguments)], environment(self.settings)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        with (
            subprocess.Popen(command, env=variables, **quiet) as process,
            metered([process.pid]) as usage,
        ):
            _, messages = process.communicate()
        if process.returncode:
            raise UserError(f"`{name}` failed:\n{messages}")
        self.note(name, f"{usage.seconds:.1f} s, {usage.peak_bytes / 1e9:.1f} GB")

    def note(self, name: str, figure: str) -> None:
        self.figures[name] = figure
        log.info("%s: %s", name, figure)


def time_commands(dump: Path) -> dict[str, str]:
    with TemporaryDirectory(prefix="rumorline-bench-") as home:
        watch = Stopwatch(Path(home))
        watch.run("--help", "--help")
        for command in ("inspect", "run", "train", "score"):
            watch.run(command, command, dump)
        watch.run("evaluate", "evaluate", dump, "--split", "future", "--seeds", 1)
        _time_serving(watch, dump)
        watch.run("retrain", "retrain", "--force")
    return watch.figures


def _time_serving(watch: Stopwatch, dump: Path) -> None:
    settings, began = watch.settings, time.monotonic()
    with local_broker(settings.home, settings.cache, choose_port(None)) as broker:
        settings = replace(settings, broker=broker.address)
        with started(ALL_ROLES.commands, settings) as pipeline:
            pipeline.probe()
            watch.note("start-up", f"{time.monotonic() - began:.1f} s")
            watch.run("replay", "replay", dump)
            watch.run("verdicts --wait", "verdicts", "--wait")
            watch.run("verdicts", "verdicts")
            pipeline.processes[0].kill()
        began = time.monotonic()
        with started(ALL_ROLES.commands, settings) as pipeline:
            pipeline.probe()
            watch.note("recovery", f"{time.monotonic() - began:.1f} s")
