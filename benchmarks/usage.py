"""Time, processor time and memory of some processes and all their descendants."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

LOOK_SECONDS = 0.5


@dataclass
class Usage:
    seconds: float = 0
    cpu_seconds: float = 0
    peak_bytes: int = 0
    """Of resident memory, added over the processes."""


def _each(pids: Sequence[int]) -> Iterator[psutil.Process]:
    for pid in pids:
        with suppress(psutil.Error):
            yield (process := psutil.Process(pid))
            yield from process.children(recursive=True)


def cpu_seconds(pids: Sequence[int]) -> float:
    """Children that have ended count with their parent."""
    total = 0.0
    for process in _each(pids):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def resident_bytes(pids: Sequence[int]) -> int:
    total = 0
    for process in _each(pids):
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


@contextmanager
def metered(pids: Sequence[int] = (os.getpid(),)) -> Iterator[Usage]:
    """The usage is complete once the block ends."""
    usage, ended = Usage(), threading.Event()
    started, spent = time.monotonic(), cpu_seconds(pids)

    def look() -> None:
        usage.peak_bytes = max(usage.peak_bytes, resident_bytes(pids))
        usage.cpu_seconds = max(usage.cpu_seconds, cpu_seconds(pids) - spent)

    def watch() -> None:
        while not ended.wait(LOOK_SECONDS):
            look()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield usage
    finally:
        usage.seconds = time.monotonic() - started
        ended.set()
        watcher.join()
        look()
