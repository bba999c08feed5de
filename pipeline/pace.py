"""How often a stage works off its backlog. A longer rest gathers more changes into each round."""

from typing import NamedTuple

TICK_SECONDS = 0.02
REST_PER_ROUND, LONGEST_REST = 9, 3.0
LULL_PER_DELAY, LONGEST_LULL = 0.25, 1.0


class Patience(NamedTuple):
    """How long work may wait while the input is late."""

    per_second_late: float
    longest: float


FOR_POSTS = Patience(0.25, 2.0)
FOR_KNOCK_ON_EFFECTS = Patience(2.0, 10.0)


class Pace:
    """While input keeps coming, rounds get a tenth of the time. A lull in it ends the rest.

    The rest also grows with the input's lateness. So a stream that is catching up has a geometric
    series of rounds, and little is done that later input would redo.
    """

    def __init__(self, patience: Patience) -> None:
        self._patience = patience
        self._delay = self._first_input = self._last_input = 0.0
        self._round_started = self._round_ended = 0.0

    def note_input(self, now: float, lateness: float) -> None:
        """`lateness` is the time since the posts behind this input reached Kafka."""
        if self._last_input <= self._round_started:
            self._first_input = now
        self._last_input = now
        self._delay = min(lateness * self._patience.per_second_late, self._patience.longest)

    def note_round(self, started: float, ended: float) -> None:
        self._round_started, self._round_ended = started, ended

    def is_due(self, now: float, is_unfinished: bool = False) -> bool:
        """What the last round left unfinished has already had its delay."""
        cost = self._round_ended - self._round_started
        rested = self._round_ended + min(cost * REST_PER_ROUND, LONGEST_REST)
        lull = min(max(cost, self._delay * LULL_PER_DELAY), LONGEST_LULL)
        delayed = 0 if is_unfinished else self._first_input + self._delay
        return now >= min(max(rested, delayed), self._last_input + lull)
