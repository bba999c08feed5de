"""Run a command, and print its wall time and the peak memory of all its processes together.

python benchmarks/measure.py rumorline run DUMP
"""

import sys
import time
from contextlib import suppress

import psutil


def main(command: list[str]) -> int:
    started, peak = time.monotonic(), 0
    process = psutil.Popen(command)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.1)
    print(f"{time.monotonic() - started:.1f} s, {peak / 1e9:.2f} GB", file=sys.stderr)
    return process.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
