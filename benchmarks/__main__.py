"""`make bench`. With no names it runs the five races, and measures latency and idleness."""

import argparse
import logging
import sys
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from benchmarks import firehose, load, stream, text
from benchmarks.commands import time_commands
from benchmarks.data import corpus_path
from benchmarks.results import not_measured, record
from benchmarks.rig import open_rig
from pipeline.dumps import jsonl, read_dump
from pipeline.dumps.sample import make_sample
from pipeline.processes import collect_garbage_rarely
from pipeline.reporting import EXPECTED_ERRORS, start_logging

USUAL = ("plain", "quix", "text", "text-full", "gpu", "latency")
OTHERS = ("plain-lean", "quix-lean", "scale", "firehose", "commands")


def on_twitter15(names: Collection[str], rounds: int) -> None:
    dump, keys = read_dump(corpus_path("twitter15")), [key for key in stream.PEERS if key in names]
    with open_rig(corpus_path("twitter15")) as rig:
        for key, result in stream.race(rig, dump, keys, rounds) if keys else ():
            record(key, result)
        for key, result in load.latency_and_idle(rig, dump).items() if "latency" in names else ():
            record(key, result)
        if "scale" in names:
            record("scale", load.scale(rig, dump))
        for key, changes in firehose.CASES.items() if "firehose" in names else ():
            record(key, firehose.keep_up(rig, changes))


def on_gpu() -> None:
    if torch.cuda.is_available():
        from benchmarks import gpu

        record("gpu", gpu.race(torch.device("cuda")))
    else:
        record("gpu", not_measured("torch sees no GPU"))


def on_each_dump() -> None:
    with TemporaryDirectory() as sample:
        jsonl.write(make_sample(), Path(sample))
        record("commands on the sample", time_commands(Path(sample)))
    for name in ("twitter16", "pheme"):
        record(f"commands on {name}", time_commands(corpus_path(name)))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", default=USUAL, help=", ".join(USUAL + OTHERS))
    parser.add_argument("--rounds", type=int, default=1, help="laps for each side of a race")
    parser.add_argument(
        "--seeds", type=int, default=0, help="for texts: also evaluate the served model this often"
    )
    options = parser.parse_args()
    names = set(options.names)
    if unknown := names.difference(USUAL, OTHERS):
        parser.error(f"there is no benchmark called {min(unknown)}")
    if names & {*stream.PEERS, "latency", "scale", "firehose"}:
        on_twitter15(names, options.rounds)
    if keys := [key for key in text.TIERS if key in names]:
        pheme = read_dump(corpus_path("pheme"))
        for key, result in text.race(pheme, keys, options.rounds, options.seeds):
            record(key, result)
    if "gpu" in names:
        on_gpu()
    if "commands" in names:
        on_each_dump()


if __name__ == "__main__":
    start_logging()
    logging.getLogger("benchmarks").setLevel(logging.INFO)
    collect_garbage_rarely()
    try:
        main()
    except EXPECTED_ERRORS as error:
        sys.exit(f"bench: {error}")
