"""Running the installed command as a user does."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

import psutil
from prometheus_client.parser import text_string_to_metric_families

from pipeline.commands.score import score
from pipeline.processes import choose_port
from pipeline.settings import load_settings

COMMAND = Path(sys.executable).with_name("rumorline")


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
    return result


def survivors(processes):
    return [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


def files_holding(content, folder):
    """A file that goes while it is looked at counts too."""
    found = []
    for parent, _, names in os.walk(folder):
        for file in (Path(parent, name) for name in names):
            try:
                found += [file] * (content in file.read_bytes())
            except FileNotFoundError:
                found.append(file)
    return found


def by_id(json_lines):
    verdicts = (json.loads(line) for line in json_lines.splitlines() if line)
    return {verdict["id"]: verdict for verdict in verdicts}


class Background:
    def __init__(self, process, log_file, port=None):
        self.process = process
        self.log_file = log_file
        self.port = port

    @property
    def log(self):
        return self.log_file.read_text()

    def family(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def worker(self, role):
        return next(process for process in self.family() if process.cmdline()[-1:] == [role])

    def get(self, path):
        with urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=10) as response:
            return response.read().decode()

    def is_ready(self):
        assert self.process.poll() is None, self.log
        try:
            return self.get("/readyz") == "ok\n"
        except URLError:
            return False

    def metric(self, name, **labels):
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics"))
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)


class Rumorline:
    def __init__(self, home, **settings):
        self.home = home
        home.mkdir(exist_ok=True)
        self.settings = {"home": home, "starter": False, **settings}
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for background in reversed(self._started):
            background.stop()
            print(background.log)

    def run(self, *arguments, fails=False):
        result = subprocess.run(
            **self.command(arguments), capture_output=True, text=True, timeout=600
        )
        assert (result.returncode != 0) == fails, result.stderr
        assert "Traceback" not in result.stderr, result.stderr
        return result

    def start(self, *arguments, port=None):
        log_file = self.home / f"{len(self._started)}.log"
        with log_file.open("wb") as log:
            process = subprocess.Popen(**self.command(arguments), stdout=log, stderr=log)
        self._started.append(Background(process, log_file, port))
        return self._started[-1]

    def serve(self, *arguments, patience=90):
        port = choose_port(None)
        server = self.start("serve", "--metrics-port", port, *arguments, port=port)
        wait_for(server.is_ready, patience)
        return server

    def drained(self, *arguments):
        result = self.run("verdicts", "--wait", *arguments)
        print(result.stderr, end="")
        return by_id(result.stdout)

    def scored(self, dump):
        """What `score` writes. It runs in this process, which has imported torch already."""
        out, settings = self.home / "scored.jsonl", load_settings(**self._as_text())
        score(self.home / dump, True, out, settings)
        return by_id(out.read_text())

    def elsewhere(self, name, **settings):
        """The same deployment, as on another machine."""
        settings = self.settings | {"home": self.home.with_name(name)} | settings
        return Rumorline(**settings)

    def copy_models(self, home):
        """They appear at once, since a scorer may be watching."""
        shutil.copytree(home / "models", self.home / "copy").rename(self.home / "models")

    def command(self, arguments):
        variables = {f"RUMORLINE_{name.upper()}": v for name, v in self._as_text().items()}
        command = [COMMAND, *map(str, arguments)]
        return {"args": command, "env": os.environ | variables, "cwd": self.home}

    def _as_text(self):
        return {name: str(value) for name, value in self.settings.items()}
