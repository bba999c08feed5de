"""When a verdict is `confident`."""

from models.detector import Reading

MIN_POSTS = 5
PROBABILITY_TO_GAIN = 0.8
PROBABILITY_TO_KEEP = 0.7


def is_confident(probability: float, reading: Reading, was_confident: bool) -> bool:
    """The status is harder to gain than to keep, so a verdict near the line does not flap."""
    needed = PROBABILITY_TO_KEEP if was_confident else PROBABILITY_TO_GAIN
    return reading.is_legible and reading.posts >= MIN_POSTS and probability >= needed
