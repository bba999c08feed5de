import secrets

import pytest

from pipeline.processes import choose_port
from tests.commands import Rumorline, wait_for


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """Apache Kafka, shared by the tests that do not stop it."""
    port = choose_port(None)
    with Rumorline(tmp_path_factory.mktemp("broker")) as command:
        running = command.start("broker", "--port", port)
        address = f"127.0.0.1:{port}"
        wait_for(lambda: running.process.poll() is not None or f"\n{address}" in running.log, 600)
        assert running.process.poll() is None, running.log
        yield address


@pytest.fixture
def deployment(rumorline, broker):
    """The command, with topics of its own on the shared broker."""
    rumorline.settings |= {"broker": broker, "topic_prefix": f"{secrets.token_hex(4)}."}
    rumorline.settings["session_seconds"] = 6
    return rumorline
