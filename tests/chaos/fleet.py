"""Roles that are started again whenever they stop, as systemd or Kubernetes would."""

import threading
from contextlib import ExitStack, contextmanager

from pipeline.processes import choose_port


class Unit:
    def __init__(self, command, role):
        self.command, self.role, self.lives = command, role, []
        self.start()

    def start(self):
        port = choose_port(None)
        self.lives.append(
            self.command.start("serve", "--only", self.role, "--metrics-port", port, port=port)
        )

    @property
    def server(self):
        return self.lives[-1]

    def is_ready(self):
        try:
            return self.server.is_ready()
        except AssertionError, OSError:
            return False


@contextmanager
def fleet(deployment, roles):
    """A unit for each of `roles`, with a home of its own."""
    stopping = threading.Event()

    def keep_running():
        while not stopping.wait(0.2):
            for unit in units:
                if unit.server.process.poll() is not None:
                    unit.start()

    with ExitStack() as stack:
        homes = (deployment.elsewhere(f"{role}-{number}") for number, role in enumerate(roles))
        units = [
            Unit(stack.enter_context(home), role) for home, role in zip(homes, roles, strict=True)
        ]
        keeper = threading.Thread(target=keep_running)
        keeper.start()
        stack.callback(keeper.join)
        stack.callback(stopping.set)
        yield units
