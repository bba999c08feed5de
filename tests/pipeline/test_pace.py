import pytest

from pipeline.pace import FOR_KNOCK_ON_EFFECTS, FOR_POSTS, Pace

STEP = 0.05


def rounds(pace, seconds, lateness, cost=0.0, input_until=float("inf")):
    """When rounds begin, with input at every step."""
    found, now = [], 100.0
    while now < 100 + seconds:
        if now - 100 <= input_until:
            pace.note_input(now, lateness(now - 100))
        if pace.is_due(now):
            found.append(now - 100)
            pace.note_round(now, now := now + cost)
        now += STEP
    return found


def test_a_post_that_is_on_time_is_not_held_back():
    assert rounds(Pace(FOR_POSTS), 1, lambda _: 0)[:2] == pytest.approx([0, STEP])


def test_under_load_costly_rounds_get_only_a_share_of_the_time():
    found = rounds(Pace(FOR_KNOCK_ON_EFFECTS), 100, lambda _: 0, cost=0.3)
    assert 0.08 < len(found) * 0.3 / 100 < 0.11


def test_a_stream_that_falls_ever_further_behind_has_ever_fewer_rounds_but_never_none():
    found = rounds(Pace(FOR_KNOCK_ON_EFFECTS), 40, lambda elapsed: elapsed)
    assert found == pytest.approx([2, 6, 16, 26, 36], rel=0.1)


def test_a_lull_ends_the_delay():
    found = rounds(Pace(FOR_KNOCK_ON_EFFECTS), 9, lambda _: 3600, input_until=3)
    assert found[0] == pytest.approx(3.6, abs=2 * STEP)


def test_no_delay_is_long_enough_to_look_like_a_stall():
    found = rounds(Pace(FOR_KNOCK_ON_EFFECTS, stall_seconds=5), 9, lambda _: 3600)
    assert found[0] < 1


def test_what_a_round_left_unfinished_is_not_delayed_again():
    pace = Pace(FOR_KNOCK_ON_EFFECTS)
    pace.note_input(100, 5)
    assert (pace.is_due(100), pace.is_due(100, is_unfinished=True)) == (False, True)
