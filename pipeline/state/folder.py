"""A worker's own folder for its databases. None of it outlives the worker for long."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

_PREFIX = "worker-"


@contextmanager
def scratch_folder(state: Path) -> Iterator[Path]:
    """Also removes what killed workers left, which may hold posts that were since deleted."""
    state.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        with FileLock(state / "lock"):
            for lock in list(state.glob(f"{_PREFIX}*/lock")):
                with suppress(Timeout, FileNotFoundError), FileLock(lock).acquire(blocking=False):
                    shutil.rmtree(lock.parent)
            folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=state))
            stack.enter_context(FileLock(folder / "lock"))
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder
