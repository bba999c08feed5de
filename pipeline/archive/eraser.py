"""Takes the text and author of deleted posts out of the archive, late copies included."""

import asyncio
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc
from aiokafka import TopicPartition
from msgspec.msgpack import decode

from pipeline import metrics
from pipeline.archive.tables import from_parquet, to_parquet
from pipeline.kafka.cluster import Cluster
from pipeline.kafka.group import IDLE_SECONDS, Member, join
from pipeline.kafka.pulse import pulse_of
from pipeline.kafka.records import unseal
from pipeline.kafka.topology import ERASER
from pipeline.storage import Folder
from topics.catalog import POSTS
from topics.messages import ERASURES

# A new deletion has every file read, and a live feed deletes all the time. So such a sweep is
# followed by a rest this many times as long, unless the posts stop coming.
REST_PER_SWEEP = 20
LONGEST_REST = 3600
LULL_SECONDS = 8

_PERSONAL = ("author", "text", "event")


class Eraser:
    """A row keeps its id, time and place in the cascade. Files keep their names and offsets."""

    def __init__(self, posts: Folder, beat: Callable[[], None] = lambda: None) -> None:
        self._posts = posts
        self._beat = beat
        self._deleted: set[str] = set()
        self._forgotten: set[str] = set()
        self._clean: set[str] = set()

    @property
    def erasures(self) -> int:
        return len(self._deleted) + len(self._forgotten)

    def sweep(self, rewritten: Iterable[str] = ()) -> None:
        """Lists again a few times, since an archiver merges files meanwhile."""
        self._clean.difference_update(rewritten)
        for _ in range(3):
            files = {
                f"{stream}/{name}"
                for stream in self._posts.names()
                for name in (self._posts / stream).names()
                if name.endswith(".parquet")
            }
            self._clean &= files
            if not (unchecked := files - self._clean):
                return
            while unchecked:
                known = self.erasures
                for path in sorted(unchecked):
                    with suppress(FileNotFoundError):
                        self._scrub(path)
                    self._beat()
                unchecked = files if self.erasures > known else set()
            self._clean = files

    def _scrub(self, path: str) -> None:
        content, name = self._posts.read(path), f"{self._posts}/{path}"
        table = from_parquet(content, name, ["id", "kind", "author"])
        for kind, ids in zip(ERASURES, (self._deleted, self._forgotten), strict=True):
            ids.update(table.filter(pc.field("kind") == kind)["id"].to_pylist())
        if not self._deleted and not self._forgotten:
            return

        is_erasure = pc.is_in(table["kind"], pa.array(ERASURES))
        by_forgotten = _among(table["author"], self._forgotten)
        is_gone = pc.or_(pc.or_(is_erasure, by_forgotten), _among(table["id"], self._deleted))
        if not pc.any(is_gone).as_py():
            return
        table = from_parquet(content, name)
        holds_some = pc.is_valid(pc.coalesce(*(table[column] for column in _PERSONAL)))
        is_scrubbed = pc.and_(is_gone, holds_some)
        if not (count := pc.sum(is_scrubbed).as_py()):
            return
        for column in _PERSONAL:
            table = _with(table, column, pc.if_else(is_gone, None, table[column]))
        # Without its author, a post would no longer be known as a forgotten account's, and the
        # file that told of its deletion may be one that a merge has made needless.
        deletions = table.filter(pc.and_not(is_scrubbed, is_erasure))
        deletions = _with(deletions, "kind", pa.repeat("delete", len(deletions)))
        self._posts.write(path, to_parquet(pa.concat_tables([table, deletions])))
        self._deleted.update(deletions["id"].to_pylist())
        metrics.ERASED.inc(count)


async def run_eraser(cluster: Cluster, archive: Folder) -> None:
    async with join(cluster, ERASER) as member:
        while await member.assigned.wait():
            if owned := await member.take_assignment(cluster):
                eraser = Eraser(archive / POSTS.name, pulse_of(ERASER).beat)
                swept = {place: offset for place, (offset, _) in owned.items()}
                await _erase_until_rebalance(member, eraser, swept)


async def _erase_until_rebalance(
    member: Member, eraser: Eraser, swept: dict[TopicPartition, int]
) -> None:
    async def show_life() -> None:
        """A new note on the same offset, so that `verdicts --wait` goes on waiting."""
        await member.commit(swept, note=str(time.time()))

    # The empty path stands for any file that the last eraser left.
    paths, rested, heard = {""}, 0.0, 0.0
    while not member.assigned.is_set():
        if records := await member.fetch(100_000):
            paths.update(decode(unseal(record.value).content, type=str) for record in records)
            heard = time.monotonic()
        if paths and time.monotonic() < min(rested, heard + LULL_SECONDS):
            pulse_of(ERASER).beat()
            await show_life()
            continue
        if paths:
            started, known = time.monotonic(), eraser.erasures
            sweeping = asyncio.create_task(asyncio.to_thread(eraser.sweep, paths))
            while not (await asyncio.wait([sweeping], timeout=IDLE_SECONDS))[0]:
                await show_life()
            await sweeping
            paths, rested = set(), time.monotonic()
            if eraser.erasures > known:
                rested += min((rested - started) * REST_PER_SWEEP, LONGEST_REST)
        swept |= (progress := await member.progress())
        await member.commit(progress)


def _among(values: pa.ChunkedArray, wanted: set[str]) -> pa.Array:
    """Arrow's own test would hash all of `wanted` for each file."""
    return pa.array([value in wanted for value in values.to_pylist()], pa.bool_())


def _with(table: pa.Table, column: str, values: pa.Array) -> pa.Table:
    return table.set_column(table.column_names.index(column), column, values)
