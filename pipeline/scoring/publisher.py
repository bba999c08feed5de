"""Turns readings into verdicts. An event spans partitions, so one scorer at a time does this.

Its transactional id fences off its predecessor, and it publishes nothing until it has read all that
the predecessor could have. So the last verdict written is the newest.
"""

import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from aiokafka import ConsumerRecord
from aiokafka.errors import ProducerFenced

from models.detector import Detector
from pipeline import metrics
from pipeline.backlog import Cause
from pipeline.kafka.cluster import Cluster
from pipeline.kafka.group import IDLE_SECONDS, Member, join
from pipeline.kafka.pulse import pulse_of
from pipeline.kafka.records import unseal
from pipeline.kafka.topology import PUBLISHER
from pipeline.kafka.verdicts import latest_verdicts
from pipeline.pace import FOR_KNOCK_ON_EFFECTS, TICK_SECONDS, Pace
from pipeline.scoring.board import Board
from pipeline.scoring.outlet import Outlet, open_outlet
from pipeline.scoring.verdicts import to_verdict
from pipeline.state.partition import PartitionState
from topics.codec import encode

BATCH_SIZE = 2048
LOOK_SECONDS = 10
CACHED_ROWS = 2048


async def run_publisher(cluster: Cluster, detector: Detector, version: str, folder: Path) -> None:
    async with join(cluster, PUBLISHER) as member:
        while await member.assigned.wait():
            for place, (published, model) in (await member.take_assignment(cluster)).items():
                # Only the partition's owner can commit. A former one must not fence it off, and
                # might lose the partition while it takes the id.
                is_owner = partial(member.commit, {place: published}, model)
                try:
                    if await is_owner():
                        async with open_outlet(cluster) as outlet:
                            if await is_owner():
                                term = _Term(cluster, member, outlet, version, published, model)
                                await term.serve(detector, folder)
                except ProducerFenced:
                    member.assigned.set()


@dataclass
class _Term:
    """The time between two rebalances, for the member that holds the partition."""

    cluster: Cluster
    member: Member
    outlet: Outlet
    version: str
    published: int
    published_by: str
    looked: float = float("-inf")

    async def serve(self, detector: Detector, folder: Path) -> None:
        await self._look_over_verdicts()
        verdicts = await latest_verdicts(self.cluster, pulse_of(PUBLISHER).beat)
        confident = {verdict.id: verdict.label for verdict in verdicts if verdict.confident}
        del verdicts
        state = await PartitionState.restore(self.cluster, PUBLISHER, 0, folder)
        try:
            load = partial(Board, detector, self.version, state.database, confident)
            await self._follow(state, await state.in_thread(load, is_long=True))
        finally:
            state.discard()

    async def _follow(self, state: PartitionState, board: Board) -> None:
        member = self.member
        _, end = await self.cluster.span(state.input)
        self.published = max(self.published, state.position)
        member.seek({state.input: state.position})
        must_revise, was_behind = self.published_by != self.version, False
        pace = Pace(FOR_KNOCK_ON_EFFECTS, self.cluster.settings.stall_seconds)
        while not member.assigned.is_set():
            patience = IDLE_SECONDS if board.oldest_offset is None else TICK_SECONDS
            records = await member.fetch(BATCH_SIZE, patience=patience)
            # A predecessor's last checkpoint may have replaced the readings that come next.
            has_gap = records and records[0].offset != state.position
            if has_gap and (await self.cluster.span(state.input))[0] > state.position:
                member.assigned.set()
            if member.assigned.is_set():
                return
            if records:
                await state.in_thread(partial(self._add, records, state, board))
                pace.note_input(time.monotonic(), time.time() - unseal(records[-1].value).arrived)
            if state.position < end:
                if records:
                    pulse_of(PUBLISHER).beat()
                continue
            if must_revise:
                # Just before the committed offset, which holds back the new model's commit.
                board.revise_all(self.published - 1)
                must_revise = False
            with_members = pace.is_due(started := time.monotonic(), was_behind)
            await self._publish(state, board, with_members)
            if with_members:
                pace.note_round(started, time.monotonic())
            oldest, was_behind = board.oldest_offset, board.is_behind
            await self._commit(state, state.position if oldest is None else oldest)
            await state.tend(self.published)
            await self._look_over_verdicts()

    async def _look_over_verdicts(self) -> None:
        if time.monotonic() - self.looked > LOOK_SECONDS:
            await self.outlet.end_hanging_transactions()
            self.looked = time.monotonic()

    def _add(self, records: list[ConsumerRecord], state: PartitionState, board: Board) -> None:
        old = [record for record in records if record.offset < self.published]
        with state.working():
            for part, is_new in ((old, False), (records[len(old) :], True)):
                if part:
                    cause = Cause(part[0].offset, 0, time.monotonic(), part[0].timestamp / 1000)
                    readings = ((r.key.decode(), unseal(r.value)) for r in part if r.key)
                    board.add(readings, cause, is_new)
            _limit_cache(state)
        state.position = records[-1].offset + 1
        metrics.count_batch(PUBLISHER.name, len(records))

    async def _publish(self, state: PartitionState, board: Board, with_members: bool) -> None:
        if board.oldest_offset is None:
            return
        judgements, withdrawn, arrivals = await state.in_thread(
            partial(board.take, time.monotonic(), with_members)
        )
        await state.in_thread(partial(_limit_cache, state))
        if not judgements and not withdrawn:
            return
        verdicts = [to_verdict(judgement, self.version, state.position) for judgement in judgements]
        values = {verdict.id: encode(verdict) for verdict in verdicts} | dict.fromkeys(withdrawn)
        await self.outlet.send({root.encode(): value for root, value in values.items()})
        if board.is_behind:
            pulse_of(PUBLISHER).beat()
        for verdict in verdicts:
            metrics.VERDICTS.labels(verdict.label).inc()
        for arrived in arrivals:
            metrics.LATENCY.observe(max(0, time.time() - arrived))

    async def _commit(self, state: PartitionState, finished: int) -> None:
        is_news = (finished, self.version) != (self.published, self.published_by)
        if is_news and finished >= self.published:
            await self.member.commit({state.input: finished}, self.version)
            self.published, self.published_by = finished, self.version


def _limit_cache(state: PartitionState) -> None:
    if state.database.held > CACHED_ROWS:
        state.database.spill()
