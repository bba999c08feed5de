import sys
from collections import Counter
from pathlib import Path

import msgspec

from pipeline.commands.io import load_dump
from pipeline.settings import Settings
from topics.messages import ERASURES


def inspect(path: Path, as_json: bool, settings: Settings) -> None:
    dump = load_dump(path, settings)
    cascades = [cascade for cascade in dump.cascades.values() if cascade.source]
    posts = {post.id for post in dump.posts if post.kind not in ERASURES}
    forgotten = {post.id for post in dump.posts if post.kind == "forget"}
    deleted = {post.id for post in dump.posts if post.kind == "delete" or post.author in forgotten}
    report = {
        "cascades": len(cascades),
        "posts": len(posts),
        "posts_without_source": len(posts - deleted) - sum(len(c.nodes) for c in cascades),
        "labels": dict(sorted(Counter(dump.latest_labels.values()).items())),
        "given_events": len(set(dump.events.values())),
        "test_cascades": len(dump.test_ids),
        "repairs": dict(sorted(dump.repairs.items())),
        "rejected": len(dump.rejected),
    }
    if as_json:
        text = msgspec.json.encode(report | {"rejections": dump.rejected})
        sys.stdout.buffer.write(msgspec.json.format(text) + b"\n")
        return
    for name, value in report.items():
        counts = value if isinstance(value, dict) else {}
        total = sum(counts.values()) if value is counts else value
        print(f"{name.replace('_', ' '):<32}{total:>10,}")
        for part, count in counts.items():
            print(f"  {part.replace('_', ' '):<30}{count:>10,}")
