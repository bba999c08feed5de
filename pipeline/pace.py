"""How often a stage works off a backlog. A longer rest gathers more changes into each round."""

from math import inf
from typing import NamedTuple

TICK_SECONDS = 0.02
LONGEST_REST = 3.0
LULL_PER_DELAY, LONGEST_LULL = 0.1, 0.6


class Patience(NamedTuple):
    rest_per_round: float
    delay_per_lateness: float
    shortest_delay: float
    longest_delay: float


FOR_POSTS = Patience(3, 0.4, 0.0, 3.0)
FOR_KNOCK_ON_EFFECTS = Patience(9, 2.0, 2.0, 10.0)
# A firehose has too many active cascades to read each again at every post.
FOR_LIVE_REVISIONS = Patience(9, 0.0, 10.0, 10.0)
PATIENCES = (FOR_POSTS, FOR_KNOCK_ON_EFFECTS, FOR_LIVE_REVISIONS)


class Pace:
    """While input keeps coming, a round is followed by a rest in proportion to its length.

    Work is also delayed in proportion to the input's lateness. So a stream that is catching up has
    a geometric series of rounds, and does little that later input would redo. A lull ends both.
    """

    def __init__(self, patience: Patience, stall_seconds: float = inf) -> None:
        self.patience = patience
        # No offset is committed meanwhile, which must not look like a stall.
        self._longest_delay = min(patience.longest_delay, stall_seconds / 10)
        self._lateness = self._first_input = self._last_input = 0.0
        self._round_started = self._round_ended = 0.0

    def note_input(self, now: float, lateness: float) -> None:
        """`lateness` is the time since the posts behind this input reached Kafka."""
        if self._last_input <= self._round_started:
            self._first_input, self._lateness = now, lateness
        # The least, since what another stage has delayed on purpose does not put this one behind.
        self._last_input, self._lateness = now, min(lateness, self._lateness)

    def note_round(self, started: float, ended: float) -> None:
        self._round_started, self._round_ended = started, ended

    def is_due(self, now: float, is_unfinished: bool = False) -> bool:
        """What the last round left unfinished has already had its delay."""
        patience, cost = self.patience, self._round_ended - self._round_started
        delay = self._lateness * patience.delay_per_lateness
        delay = min(max(delay, patience.shortest_delay), self._longest_delay)
        rested = self._round_ended + min(cost * patience.rest_per_round, LONGEST_REST)
        delayed = 0 if is_unfinished else self._first_input + delay
        lull = min(max(cost, delay * LULL_PER_DELAY), LONGEST_LULL)
        return now >= min(max(rested, delayed), self._last_input + lull)
