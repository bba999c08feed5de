"""A race's result, as it is printed and stored. This needs nothing of Rumorline's."""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.usage import Usage

FILE = Path(__file__).with_name("results.json")


@dataclass(frozen=True)
class Lap:
    """One side's one run."""

    posts_per_second: float
    cpu_seconds: float
    peak_bytes: int
    notes: dict[str, Any] = field(default_factory=dict)


def compare(ours: Sequence[Lap], peer: Sequence[Lap], **notes: Any) -> dict[str, Any]:
    """Each side counts with its median lap. `ours` and `peer` are in posts per second."""
    our_lap, their_lap = _median(ours), _median(peer)
    return {
        "ours": our_lap.posts_per_second,
        "peer": their_lap.posts_per_second,
        "ratio": our_lap.posts_per_second / their_lap.posts_per_second,
        **notes,
        "median": {"ours": asdict(our_lap), "peer": asdict(their_lap)},
        "laps": {
            "ours": [lap.posts_per_second for lap in ours],
            "peer": [lap.posts_per_second for lap in peer],
        },
    }


def lap_of(command: Sequence[str]) -> Lap:
    """Run a process that ends with `print_lap`."""
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return Lap(**json.loads(output.splitlines()[-1]))


def print_lap(posts: int, usage: Usage, **notes: Any) -> None:
    lap = Lap(posts / usage.seconds, usage.cpu_seconds, usage.peak_bytes, notes)
    print(f"\n{json.dumps(asdict(lap))}")


def not_measured(reason: str) -> dict[str, Any]:
    return {"ours": None, "peer": None, "ratio": None, "unmeasured": reason}


def record(key: str, result: dict[str, Any]) -> None:
    """Print a result, and store it beside those of the other keys."""
    stored = json.loads(FILE.read_text()) if FILE.exists() else {}
    FILE.write_text(json.dumps(stored | {key: result}, indent=2) + "\n")
    if not result.get("ratio"):
        print(
            f"{key}:", *(f"  {name}: {_brief(value)}" for name, value in result.items()), sep="\n"
        )
        return
    print(f"{key}: {result['ratio']:.2f} times the peer")
    for side, lap in result["median"].items():
        print(
            f"  {side}{lap['posts_per_second']:>9,.0f} posts/s{lap['cpu_seconds']:>7.1f} CPU-s"
            f"{lap['peak_bytes'] / 1e9:>6.2f} GB  {_brief(lap['notes'])}"
        )


def _median(laps: Sequence[Lap]) -> Lap:
    return sorted(laps, key=lambda lap: lap.posts_per_second)[len(laps) // 2]


def _brief(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_brief(part)}" for name, part in value.items())
    if isinstance(value, list):
        return " ".join(map(_brief, value))
    return f"{value:,.{3 if value < 100 else 0}f}" if isinstance(value, float) else str(value)
