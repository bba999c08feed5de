"""The same work on other stacks. The product never imports these, nor what they need."""

import sys
from pathlib import Path

_PROJECT = Path(__file__).parents[2]
LIBRARIES = _PROJECT / "build" / "peers"


def peer(module: str, *arguments: object) -> list[str]:
    """The command that runs a peer. Only it sees the peers' libraries."""
    python = ["env", f"PYTHONPATH={LIBRARIES}:{_PROJECT}", sys.executable]
    return [*python, "-m", f"{__name__}.{module}", *map(str, arguments)]
