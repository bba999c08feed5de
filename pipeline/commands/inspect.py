import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec

from pipeline.commands.io import load_large_dump
from pipeline.dumps.large import LargeDump
from pipeline.dumps.placed import Placed
from pipeline.settings import Settings
from topics.codec import encode

Report = Mapping[str, int | dict[str, int]]


def inspect(path: Path, as_json: bool, settings: Settings) -> None:
    with load_large_dump(path, settings) as dump:
        report = _count(dump)
        if as_json:
            _print_json(report, dump.rejected)
        else:
            _print_table(report)


def _count(dump: LargeDump) -> Report:
    placed = Placed(dump)
    cascades = without_source = 0
    for root, node in placed.standing():
        cascades += node.kind == "source"
        without_source += not placed.has_source(root)
    return {
        "cascades": cascades,
        "posts": len(placed),
        "posts_without_source": without_source,
        "labels": dict(sorted(Counter(label for _, label in dump.latest_labels()).items())),
        "given_events": dump.count_events(),
        "test_cascades": len(dump.test_ids),
        "repairs": dict(sorted(dump.repairs.items())),
        "rejected": len(dump.rejected),
    }


def _print_json(report: Report, rejections: Iterable[str]) -> None:
    """The rejections are written one by one, as there may be more than fit in memory."""
    out = sys.stdout.buffer
    out.write(msgspec.json.format(encode(report)).removesuffix(b"\n}") + b',\n  "rejections": [')
    for index, rejection in enumerate(rejections):
        out.write(b"%s\n    %s" % (b"," if index else b"", encode(rejection)))
    out.write(b"\n  ]\n}\n" if report["rejected"] else b"]\n}\n")


def _print_table(report: Report) -> None:
    for name, value in report.items():
        counts = value if isinstance(value, dict) else {}
        total = sum(counts.values()) if value is counts else value
        print(f"{name.replace('_', ' '):<32}{total:>10,}")
        for part, count in counts.items():
            print(f"  {part.replace('_', ' '):<30}{count:>10,}")
