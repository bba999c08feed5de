from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from models.events import MAX_CELL, EventIndex, Source, group_by_event
from models.settings import EventSettings

DAY = 86_400
SETTINGS = EventSettings(similarity=0.6, window_days=2)


def source(name, day, degrees):
    angle = np.radians(degrees)
    return Source(name, day * DAY, np.array([np.cos(angle), np.sin(angle)], np.float16))


def infer_events(sources, settings):
    return {s.id: event[0].id for event in group_by_event(sources, settings) for s in event}


def test_an_event_is_a_chain_of_similar_sources_close_in_time():
    sources = [
        source("a", 0, 0),
        source("b", 2, 40),
        source("c", 3, 80),
        source("other", 1, 180),
        source("late", 9, 0),
    ]
    expected = {"a": "a", "b": "a", "c": "a", "other": "other", "late": "late"}
    assert infer_events(sources, SETTINGS) == expected


def test_sources_without_text_are_events_of_their_own():
    blank = [Source(name, 0, np.zeros(2, np.float16)) for name in "ab"]
    assert infer_events(blank, SETTINGS) == {"a": "a", "b": "b"}


names = st.sampled_from("abcdefgh")
changes = names | st.builds(source, names, st.integers(0, 6), st.sampled_from(range(0, 200, 40)))


def test_a_crowded_window_is_cut_even_within_one_instant():
    events = group_by_event([source(str(n), 1, 0) for n in range(3 * MAX_CELL)], SETTINGS)
    assert MAX_CELL / 2 < max(map(len, events)) <= MAX_CELL


@settings(max_examples=200)
@given(st.lists(changes, max_size=25), st.sampled_from([2, MAX_CELL]))
def test_events_depend_only_on_the_final_set_and_every_change_is_reported(steps, cell):
    with patch("models.events.MAX_CELL", cell):
        check_steps(steps)


def check_steps(steps):
    index, present, before = EventIndex(SETTINGS, 2), {}, {}
    for step in steps:
        if isinstance(step, str):
            present.pop(step, None)
            touched = index.update([], [step])
        else:
            present[step.id] = step
            touched = index.update([step])
        events = {name: index.event_of(name) for name in present}
        assert events == infer_events(sorted(present.values(), key=lambda s: s.id), SETTINGS)
        moved = before.items() ^ events.items()
        assert {event for _, event in moved} <= touched
        before = events
